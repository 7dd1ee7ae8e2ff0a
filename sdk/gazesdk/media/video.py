"""Decoding video files and network streams."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import cv2
from av.video.reformatter import VideoReformatter

from gazesdk.arrays import Pixels
from gazesdk.backends.cpu_features import usable_cores
from gazesdk.errors import InputError
from gazesdk.inputs import MAX_MEGAPIXELS
from gazesdk.media.frames import Frame, path_label, url_label

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"),
    *(".wmv", ".flv", ".3gp", ".ogv", ".gif", ".h264", ".h265", ".mjpeg"),
)

_OPEN_AND_READ_TIMEOUT_S = (10.0, 5.0)
_STREAM_OPTIONS = {"rtsp_flags": "prefer_tcp", "analyzeduration": "1000000"}
_MAX_THREADS = 16
_MISSING_END_S = 0.25
_UNSTAMPED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")


class Video:
    """An open file (a `Path`) or stream (a URL). Iterate it once."""

    def __init__(self, place: Path | str) -> None:
        options = {"max_pixels": str(MAX_MEGAPIXELS * 10**6)}
        if isinstance(place, Path):
            # Spelled out, so that a name with a colon or a percent sign is only a name.
            self.label, url, timeout = path_label(place), f"file:{place}", None
            options |= {"protocol_whitelist": "file", "pattern_type": "none"}
            failure = "cannot be read as a picture or a video"
        else:
            self.label, url, timeout = url_label(place), place, _OPEN_AND_READ_TIMEOUT_S
            options |= _STREAM_OPTIONS
            failure = "cannot be opened"
        try:
            self._container = av.open(url, options=options, timeout=timeout)
        except av.FFmpegError as error:  # its own text holds the URL, password and all
            empty = isinstance(place, Path) and place.is_file() and not place.stat().st_size
            cause = "the file is empty" if empty else f"{failure} ({_cause(error)})"
            raise InputError(f"{self.label}: {cause}") from None

        stream: Any = self._container.streams.best("video")
        # FFmpeg would play a text file as an animation, and a song as its cover.
        if (
            stream is None
            or stream.codec_context is None
            or self._container.format.name == "tty"
            or stream.disposition & av.stream.Disposition.attached_pic
        ):
            self.close()
            raise InputError(f"{self.label}: holds no video that can be decoded")
        self._stream = stream
        self._period_s = 1 / float(stream.average_rate or stream.guessed_rate or 25)
        self._duration_s = (self._container.duration or 0) / av.time_base
        if self._container.format.name == "avi":  # its duration shrinks with a cut file
            self._duration_s = float(stream.frames * stream.time_base)
        self.live = isinstance(place, str) and not self._duration_s
        self.frame_count: int | None = (
            stream.frames or round(self._duration_s / self._period_s) or None
        )
        stream.codec_context.options = {"max_pixels": options["max_pixels"]}
        # Threads across frames delay each frame, which only a recording can afford.
        stream.codec_context.thread_type = "SLICE" if self.live else "AUTO"
        # FFmpeg would start one more than the cores, and crowd out the networks.
        stream.codec_context.thread_count = min(usable_cores(), _MAX_THREADS)

    def __iter__(self) -> Iterator[Frame]:
        """Every frame that can be decoded, and then an error if some could not."""
        reformatter, clock = VideoReformatter(), _Clock(self._period_s)
        aspect = float(self._stream.sample_aspect_ratio or 1)
        aspect = aspect if 0.25 <= aspect <= 4 else 1
        orientation = None
        # These carry no time stamps, and FFmpeg would make some up.
        by_arrival = self.live and self._container.format.name in _UNSTAMPED_FORMATS
        try:
            for number, frame in enumerate(self._decode()):
                orientation = orientation or _orientation(frame)
                square = reformatter.reformat(frame, round(frame.width * aspect), format="bgr24")
                image = _upright(square.to_ndarray(), *orientation)
                stamp_s = time.perf_counter() if by_arrival else frame.time
                yield Frame(self.label, number, clock.time_s(stamp_s), image)
        except av.FFmpegError as error:
            raise InputError(f"{self.label}: reading stopped ({_cause(error)})") from None
        finally:
            self.close()

    def _decode(self) -> Iterator[av.VideoFrame]:
        decoded, damaged, end_s = 0, 0, 0.0
        # Every stream is read, because the stated duration is that of the longest.
        for packet in self._container.demux():
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                end_s = max(end_s, (stamp + (packet.duration or 0)) * float(packet.time_base))
            if packet.stream is None or packet.stream.index != self._stream.index:
                continue
            try:
                frames = self._stream.decode(packet)
            except (av.InvalidDataError, av.error.ArgumentError):
                damaged += 1
                continue
            decoded += len(frames)
            # A transport stream also marks the harmless seam between two recordings.
            cut_short = packet.is_corrupt and self._container.format.name != "mpegts"
            damaged += cut_short or any(frame.is_corrupt for frame in frames)
            yield from frames
        if not decoded:
            raise InputError(
                f"{self.label}: no frame could be decoded; "
                f"expected whole frames of at most {MAX_MEGAPIXELS} megapixels"
            )
        if end_s and self._duration_s - end_s > max(_MISSING_END_S, 2 * self._period_s):
            raise InputError(
                f"{self.label}: the video ends early, at {end_s:.1f} s of {self._duration_s:.1f} s"
            )
        if damaged and not self.live:
            raise InputError(f"{self.label}: the video is damaged in {damaged} of its frames")

    def close(self) -> None:
        self._container.close()


class _Clock:
    """The video's own time stamps, from zero. Missing or backward ones move on by one frame."""

    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._offset_s: float | None = None
        self._last_s = -period_s

    def time_s(self, stamp_s: float | None) -> float:
        expected_s = self._last_s + self._period_s
        if stamp_s is None:
            self._last_s = expected_s
        else:
            if self._offset_s is None or stamp_s + self._offset_s <= self._last_s:
                self._offset_s = expected_s - stamp_s
            self._last_s = stamp_s + self._offset_s
        return round(self._last_s, 6)


def _cause(error: av.FFmpegError) -> str:
    return "timed out" if isinstance(error, av.ExitError) else str(error.strerror)


def _orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Whether to transpose, mirror and turn over, from a phone's display matrix."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else memoryview(bytes(matrix)).cast("i")[:5]
    return (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)


def _upright(image: Pixels, transposed: bool, mirrored: bool, turned_over: bool) -> Pixels:
    if transposed:
        image = cv2.transpose(image)
    if mirrored or turned_over:
        image = cv2.flip(image, -1 if mirrored and turned_over else int(mirrored))
    return image
