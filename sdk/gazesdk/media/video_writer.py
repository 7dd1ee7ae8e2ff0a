"""Encoding a video that stays playable however the writing ends."""

import os
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from gazesdk.arrays import Pixels
from gazesdk.errors import GazeError, InputError
from gazesdk.media.frames import path_label

# Written as fragments, which play without an index, and made an ordinary file on closing.
_FRAGMENTS = {"movflags": "hybrid_fragmented", "frag_duration": "500000"}
_CLUSTERS = {"cluster_time_limit": "500"}
_H264 = "h264", {"preset": "veryfast", "tune": "zerolatency", "crf": "21"}
_VP9 = "libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "30", "lag-in-frames": "0"}
_FORMATS = {
    ".mp4": ("mp4", _FRAGMENTS, *_H264),
    ".mov": ("mov", _FRAGMENTS, *_H264),
    ".mkv": ("matroska", _CLUSTERS, *_H264),
    ".webm": ("webm", _CLUSTERS, *_VP9),
}
WRITABLE_SUFFIXES = tuple(_FORMATS)

_TICKS_A_SECOND = 90_000
_BT601 = 6


class VideoWriter:
    """Keeps each frame's own time. Frames of another size than the first are fitted into it."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in _FORMATS:
            raise InputError(f"{path_label(path)}: expected one of {', '.join(_FORMATS)}")
        self._path = path
        self._container: Any = None
        self._last_tick = -1
        self._whole_bytes = 0

    def _open(self, height_px: int, width_px: int) -> None:
        name, options, codec, codec_options = _FORMATS[self._path.suffix.lower()]
        options = {**options, "flush_packets": "1"}
        self._container = av.open(f"file:{self._path}", "w", name, container_options=options)
        self._stream = self._container.add_stream(codec, 30, dict(codec_options))
        encoder = self._stream.codec_context
        self._size_px = width_px + width_px % 2, height_px + height_px % 2  # 4:2:0 needs even
        encoder.width, encoder.height = self._size_px
        encoder.pix_fmt, encoder.colorspace, encoder.gop_size = "yuv420p", _BT601, 60
        encoder.time_base = self._stream.time_base = Fraction(1, _TICKS_A_SECOND)

    def write(self, image: Pixels, time_s: float) -> None:
        try:
            if self._container is None:
                self._open(*image.shape[:2])
            planes: Pixels = cv2.cvtColor(_fitted(image, *self._size_px), cv2.COLOR_BGR2YUV_I420)
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            frame.pts = self._last_tick = max(round(time_s * _TICKS_A_SECOND), self._last_tick + 1)
            frame.time_base = Fraction(1, _TICKS_A_SECOND)
            self._container.mux(self._stream.encode(frame))
            self._whole_bytes = self._path.stat().st_size
        except av.FFmpegError as error:
            raise self._abandon(error) from None

    def close(self) -> None:
        try:
            if self._container is not None:
                self._container.mux(self._stream.encode(None))
                self._container.close()
                self._container = None
        except av.FFmpegError as error:
            raise self._abandon(error) from None

    def _abandon(self, error: av.FFmpegError) -> GazeError:
        container, self._container = self._container, None
        if container is not None:
            with suppress(av.FFmpegError):
                container.close()
        if self._whole_bytes:  # a fragment that was cut short would end the video in an error
            with suppress(OSError):
                os.truncate(self._path, self._whole_bytes)
        return GazeError(f"cannot write {path_label(self._path)}: {error.strerror}")


def _fitted(image: Pixels, width_px: int, height_px: int) -> Pixels:
    height, width = image.shape[:2]
    if (width, height) == (width_px, height_px):
        return image
    if not (0 <= width_px - width <= 1 and 0 <= height_px - height <= 1):
        scale = min(width_px / width, height_px / height)
        width, height = max(1, round(width * scale)), max(1, round(height * scale))
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    canvas = np.zeros((height_px, width_px, 3), np.uint8)
    top, left = (height_px - height) // 2, (width_px - width) // 2
    canvas[top : top + height, left : left + width] = image
    return canvas
