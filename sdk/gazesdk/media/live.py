"""Cameras, and reconnecting to whatever is live."""

import logging
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import count

import cv2

from gazesdk.errors import InputError
from gazesdk.media.frames import Frame

_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.2, 5.0

log = logging.getLogger(__name__)


def is_camera(text: str) -> bool:
    """Whether `text` is a camera's number, its device file or a GStreamer pipeline."""
    return bool(re.fullmatch(r"[0-9]{1,3}|/dev/(video\d+|v4l/.+)", text)) or _is_pipeline(text)


def _is_pipeline(text: str) -> bool:
    return bool(re.match(r"\s*\w+src\b.*!", text, re.DOTALL))


class CameraFeed:
    """An open camera. Iterate it once."""

    def __init__(self, text: str, size_px: tuple[int, int] | None = None) -> None:
        # OpenCV's own warnings would quote the pipeline, which may hold a password.
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        try:
            self._open_pipeline(text) if _is_pipeline(text) else self._open_device(text, size_px)
        finally:
            cv2.utils.logging.setLogLevel(level)

    def _open_pipeline(self, text: str) -> None:
        self.label = "gstreamer:" + re.findall(r"\w+", text)[0]
        if not cv2.videoio_registry.hasBackend(cv2.CAP_GSTREAMER):
            raise InputError(
                f"{self.label}: this OpenCV was built without GStreamer; "
                "use JetPack's or your distribution's, not the one from pip"
            )
        self._capture = cv2.VideoCapture(text, cv2.CAP_GSTREAMER)
        if not self._capture.isOpened():
            raise InputError(
                f"{self.label}: the pipeline did not start; expected one that ends in "
                "'video/x-raw,format=BGR ! appsink' (try it with gst-launch-1.0)"
            )

    def _open_device(self, text: str, size_px: tuple[int, int] | None) -> None:
        self.label = f"camera:{text}"
        api = cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY
        device: int | str = int(text) if text.isdigit() else text
        self._capture = cv2.VideoCapture(device, api)
        if not self._capture.isOpened():
            raise InputError(
                f"{self.label}: cannot be opened; is it plugged in, free, and allowed to this user?"
            )
        if size_px:
            # Over USB 2, large frames reach the full rate only when compressed.
            self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, size_px[0])
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size_px[1])

    def __iter__(self) -> Iterator[Frame]:
        started_s = None
        try:
            for number in count():
                if not self._capture.grab():
                    break
                now_s = time.perf_counter()
                decoded, image = self._capture.retrieve()
                if decoded:
                    started_s = started_s or now_s
                    image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image
                    yield Frame(self.label, number, now_s - started_s, image)
        finally:
            self._capture.release()
        raise InputError(f"{self.label}: the camera gives no frames")


def reconnecting(
    feed: Iterable[Frame], reopen: Callable[[], Iterable[Frame]], stopped: threading.Event
) -> Iterator[Frame]:
    """Frames of `feed` and of its successors, on one clock that runs on through each outage.

    A feed that never gave a frame is a mistake, not an outage, so that error is raised.
    """
    last: Frame | None = None
    last_seen_s, retry_s = 0.0, _FIRST_RETRY_S
    while True:
        start: tuple[int, float] | None = None if last else (0, 0.0)
        cause = None
        try:
            for frame in reopen() if last else feed:
                now_s = time.perf_counter()
                if start is None and last:
                    log.warning("%s: reconnected", last.source)
                    start = last.number + 1, last.time_s + now_s - last_seen_s
                number, time_s = start or (0, 0.0)
                last = frame._replace(
                    number=number + frame.number, time_s=round(time_s + frame.time_s, 6)
                )
                last_seen_s, retry_s = now_s, _FIRST_RETRY_S
                yield last
        except InputError as error:
            if last is None:
                raise
            cause = str(error)
        if last is None:
            return
        if start:  # once for each outage
            log.warning("%s; reconnecting", cause or f"{last.source}: the stream ended")
        if stopped.wait(retry_s):
            return
        retry_s = min(2 * retry_s, _LONGEST_RETRY_S)
