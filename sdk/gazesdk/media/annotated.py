"""Saving frames with their faces drawn on."""

from pathlib import Path

from gazesdk.drawing import draw_faces
from gazesdk.errors import InputError
from gazesdk.geometry.camera import Camera
from gazesdk.media import pictures, video_writer
from gazesdk.media.frames import Frame, path_label
from gazesdk.media.sinks import Sink
from gazesdk.media.sources import Source, is_picture
from gazesdk.results import Face


class Annotated(Sink):
    """A picture for a picture, a video for a video or a camera, and a folder for a folder."""

    def __init__(self, path: Path, source: Source, camera: Camera | None = None) -> None:
        self._path, self._camera = path, camera
        self._video: tuple[str, video_writer.VideoWriter] | None = None
        self._targets: dict[str, Path] = {}
        if source.kind == "folder":
            if path.is_file() or path.suffix.lower() in _suffixes(True) + _suffixes(False):
                raise InputError(f"{path_label(path)}: the output for a folder should be a folder")
            self._targets = {path_label(file): path / _name_for(file) for file in source.files}
        elif path.suffix.lower() not in (suffixes := _suffixes(source.kind == "picture")):
            raise InputError(
                f"{path_label(path)}: the output for this source should end in one of "
                + ", ".join(suffixes)
            )
        self.files = list(self._targets.values()) or [path]

    def open(self) -> None:
        self.files[0].parent.mkdir(parents=True, exist_ok=True)

    def write(self, frame: Frame, faces: list[Face]) -> None:
        target = self._targets.get(frame.source, self._path)
        image = draw_faces(frame.image, faces, self._camera)
        if self._video and self._video[0] != frame.source:
            self.close()
        if frame.still:
            pictures.write_picture(target, image)
        else:
            self._video = self._video or (frame.source, video_writer.VideoWriter(target))
            self._video[1].write(image, frame.time_s)

    def close(self) -> None:
        video, self._video = self._video, None
        if video:
            video[1].close()


def _suffixes(picture: bool) -> tuple[str, ...]:
    return pictures.WRITABLE_SUFFIXES if picture else video_writer.WRITABLE_SUFFIXES


def _name_for(file: Path) -> str:
    suffixes = _suffixes(is_picture(file))
    return file.name if file.suffix.lower() in suffixes else file.name + suffixes[0]
