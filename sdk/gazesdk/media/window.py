"""Showing annotated frames in a window."""

import ctypes
import os
import sys
import threading

import cv2

from gazesdk.drawing import draw_faces
from gazesdk.errors import GazeError
from gazesdk.geometry.camera import Camera
from gazesdk.media.frames import Frame
from gazesdk.media.sinks import Sink
from gazesdk.results import Face

_TITLE = "gazesdk"
_LARGEST_PX = (1280, 800)
_QUIT_KEYS = (27, ord("q"), ord("Q"))


def open_window(title: str) -> None:
    """`cv2.namedWindow`, with an error in the cases where OpenCV would abort the process."""
    if sys.platform == "linux" and not _display_answers():
        raise GazeError(
            "there is no display to open a window on (see DISPLAY); "
            "`gazesdk run --serve` shows the frames in a browser"
        )
    try:
        cv2.namedWindow(title, cv2.WINDOW_NORMAL | cv2.WINDOW_GUI_NORMAL)
    except cv2.error:
        raise GazeError(
            "this build of OpenCV cannot open windows; "
            "`gazesdk run --serve` shows the frames in a browser"
        ) from None


def _display_answers() -> bool:
    if not os.environ.get("DISPLAY"):
        return False
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return False
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    failed = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return not failed


class Window(Sink):
    """Q, Esc or closing the window sets `stopped`. A still picture waits for any key."""

    def __init__(self, stopped: threading.Event, camera: Camera | None = None) -> None:
        self._stopped, self._camera = stopped, camera
        self._shape: tuple[int, ...] = ()
        self._was_visible = False

    def open(self) -> None:
        open_window(_TITLE)

    def write(self, frame: Frame, faces: list[Face]) -> None:
        if frame.image.shape != self._shape:
            self._shape = height, width, _ = frame.image.shape
            scale = min(1, _LARGEST_PX[0] / width, _LARGEST_PX[1] / height)
            cv2.resizeWindow(_TITLE, max(1, round(width * scale)), max(1, round(height * scale)))
        cv2.imshow(_TITLE, draw_faces(frame.image, faces, self._camera))
        while not self._stopped.is_set():
            key = cv2.waitKey(50 if frame.still else 1)
            if key in _QUIT_KEYS or self._closed():
                self._stopped.set()
            if key >= 0 or not frame.still:
                return

    def _closed(self) -> bool:
        try:
            # GTK, which JetPack's OpenCV uses, cannot tell visibility, but forgets a closed window.
            visible = cv2.getWindowProperty(_TITLE, cv2.WND_PROP_VISIBLE) != 0
            visible &= cv2.getWindowProperty(_TITLE, cv2.WND_PROP_AUTOSIZE) >= 0
        except cv2.error:
            visible = False
        self._was_visible |= visible
        return self._was_visible and not visible

    def close(self) -> None:
        cv2.destroyAllWindows()
