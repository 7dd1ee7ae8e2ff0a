"""One way to read a picture, a folder, a video, a camera or a stream."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

from gazesdk.errors import GazeError, InputError
from gazesdk.media.frames import Frame, path_label
from gazesdk.media.live import CameraFeed, is_camera, reconnecting
from gazesdk.media.pictures import PICTURE_SUFFIXES, read_picture
from gazesdk.media.read_ahead import ReadAhead
from gazesdk.media.video import VIDEO_SUFFIXES, Video

Kind = Literal["picture", "folder", "video", "live"]


class Source:
    """Frames, decoded in the background. Iterate it once, inside `with`.

    `files` are the files that it reads. Setting `stopped` ends the frames, from any thread.
    """

    def __init__(
        self,
        kind: Kind,
        frames: Iterable[Frame],
        files: Sequence[Path] = (),
        frame_count: int | None = None,
        reopen: Callable[[], Iterable[Frame]] | None = None,
    ) -> None:
        self.kind, self.files, self.frame_count = kind, files, frame_count
        self.live = kind == "live"
        self.stopped = threading.Event()
        self._frames = reconnecting(frames, reopen, self.stopped) if reopen else frames
        self._reader: ReadAhead | None = None

    def __iter__(self) -> Iterator[Frame]:
        self._reader = self._reader or ReadAhead(self._frames, self.stopped, self.live)
        return iter(self._reader)

    def __enter__(self) -> "Source":
        return self

    def __exit__(self, *_: object) -> None:
        self.stopped.set()
        if self._reader:
            self._reader.join()


def open_source(
    place: str | os.PathLike[str] | int,
    *,
    size_px: tuple[int, int] | None = None,
    on_error: Callable[[GazeError], None] | None = None,
) -> Source:
    """Open a path, a URL, a camera's number or device file, or a GStreamer pipeline.

    A live source gives only its newest frame, and reconnects until it is closed. `size_px` is
    the (width, height) to ask a camera for. With `on_error`, a folder's unreadable files are
    passed to it and the others are still read.
    """
    text = str(place) if isinstance(place, int) else os.fspath(place)
    if text.startswith("file://"):
        text = unquote(urlsplit(text).path)
    if url := re.fullmatch(r"\s*([a-zA-Z][\w+]+)(://.*?)\s*", text, re.DOTALL):
        return _open_stream(url[1].lower() + url[2])
    if is_camera(text) and not os.path.isfile(text):
        reopen = partial(CameraFeed, text, size_px)
        return Source("live", reopen(), reopen=reopen)
    path = Path(text)
    if not os.path.exists(text):
        may_hold_password = re.search("[:=].*[@&]|[?]|:/|//", text)  # a mistyped URL
        raise InputError(
            f"{'the source' if may_hold_password else path_label(path)}: no such file or folder; "
            "expected a picture, a folder, a video, a camera's number or a URL (rtsp://...)"
        )
    if path.is_dir():
        files = media_files(path)
        frame_count = len(files) if all(map(is_picture, files)) else None
        return Source("folder", _each_file(files, on_error), files, frame_count)
    if is_picture(path):
        return Source("picture", _still(path), [path], 1)
    video = Video(path)
    return Source("video", video, [path], video.frame_count)


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def _still(path: Path) -> Iterator[Frame]:
    yield Frame(path_label(path), 0, 0.0, read_picture(path), still=True)


def _open_stream(url: str) -> Source:
    video = Video(url)
    if video.live:
        return Source("live", video, reopen=partial(Video, url))
    return Source("video", video, frame_count=video.frame_count)


def _each_file(files: list[Path], on_error: Callable[[GazeError], None] | None) -> Iterator[Frame]:
    for path in files:
        try:
            yield from _still(path) if is_picture(path) else Video(path)
        except GazeError as error:
            if on_error is None:
                raise
            on_error(error)


def media_files(folder: Path) -> list[Path]:
    files = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in PICTURE_SUFFIXES + VIDEO_SUFFIXES
        and not path.name.startswith(".")
        and not path.is_dir()
    ]
    if not files:
        raise InputError(
            f"{path_label(folder)}: holds no pictures or videos (subfolders are not searched)"
        )
    return sorted(files, key=_counting_order)


def _counting_order(path: Path) -> tuple[str, str]:
    """Puts frame2 before frame10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.casefold()), path.name
