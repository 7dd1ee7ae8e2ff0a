"""What a person sees during `gazesdk calibrate`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.attention import CalibrationError, Profile, Screen
from gazesdk.errors import GazeError
from gazesdk.media.frames import Frame
from gazesdk.media.window import open_window
from gazesdk.results import Face, Status
from gazesdk.tracking import Tracker

TITLE = "gazesdk calibrate"
# Eyes need a moment to find a dot, and a camera's picture comes late.
_SETTLE_S, _COLLECT_S, _GIVE_UP_S = 0.9, 1.0, 5.0
_ENOUGH_LOOKS = 6
_ESCAPE = 27
_CANVAS_PX = 1280  # across; the window stretches it
_SMALLEST_SCREEN_PX = 480
# Mid grey lights the face about as an ordinary desktop does.
_GREY, _INK, _WHITE, _ACCENT = 150, (25, 25, 25), (255, 255, 255), (30, 60, 220)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_ADVICE = {
    None: "The camera sees no face.",
    Status.ok: "The camera sees your eyes.",
    Status.too_small: "Come closer.",
    Status.eyes_closed: "Your eyes seem closed.",
    Status.eyes_hidden: "Your eyes are hidden.",
    Status.turned_away: "Face the screen.",
}


@contextmanager
def full_screen(measure: bool) -> Iterator[tuple[int, int] | None]:
    """Open the window. With `measure`, give its (width, height)."""
    open_window(TITLE)
    try:
        cv2.setWindowProperty(TITLE, cv2.WND_PROP_FULLSCREEN, cv2.WINDOW_FULLSCREEN)
        cv2.setWindowProperty(TITLE, cv2.WND_PROP_ASPECT_RATIO, cv2.WINDOW_FREERATIO)
        cv2.imshow(TITLE, np.full((9, 16, 3), _GREY, np.uint8))
        yield _settled_size_px() if measure else None
    finally:
        cv2.destroyAllWindows()


def _settled_size_px() -> tuple[int, int]:
    """A window manager takes a moment to make a window fill the screen."""
    sizes_px = []
    for _ in range(30):
        cv2.waitKey(100)
        _, _, width_px, height_px = cv2.getWindowImageRect(TITLE)
        sizes_px.append((width_px, height_px))
        if min(sizes_px[-1]) >= _SMALLEST_SCREEN_PX and sizes_px[-4:] == sizes_px[-1:] * 4:
            return sizes_px[-1]
    raise GazeError(
        f"the window is {width_px}x{height_px} and does not seem to fill a screen; "
        "if it does, give the screen's resolution with --screen-px"
    )


class Guide:
    """Draws once for each of the camera's frames, and keeps time by their stamps."""

    def __init__(self, frames: Iterable[Frame], tracker: Tracker, screen: Screen) -> None:
        self._frames, self._tracker, self._screen = iter(frames), tracker, screen
        self._size_px = _CANVAS_PX, round(_CANVAS_PX * screen.size_px[1] / screen.size_px[0])

    def welcome(self) -> None:
        while True:
            _, face = self._next()
            canvas = self._canvas(
                "Sit as you usually do, and look at the middle of each dot until it moves.",
                _ADVICE[face.status if face else None],
                "Space starts. Esc cancels.",
            )
            if self._show_or_cancel(canvas) in (ord(" "), 10, 13):
                return

    def looks(
        self, spots: Sequence[tuple[float, float]]
    ) -> Iterator[tuple[Frame, Face | None, Floats]]:
        """Show each spot, and give the frames in which the person should be looking at it."""
        for spot in spots:
            target_mm, centre_px = self._screen.position_mm(*spot), self._pixel(*spot)
            began_s, elapsed_s, good = None, 0.0, 0
            while elapsed_s < (_SETTLE_S + _COLLECT_S if good >= _ENOUGH_LOOKS else _GIVE_UP_S):
                canvas = self._canvas()
                radius_px = round(10 + 24 * max(1 - elapsed_s / _SETTLE_S, 0))
                cv2.circle(canvas, centre_px, radius_px, _WHITE, -1, cv2.LINE_AA)
                cv2.circle(canvas, centre_px, 4, _ACCENT, -1, cv2.LINE_AA)
                self._show_or_cancel(canvas)
                frame, face = self._next()
                began_s = frame.time_s if began_s is None else min(began_s, frame.time_s)
                if (elapsed_s := frame.time_s - began_s) >= _SETTLE_S:
                    good += bool(face and face.gaze)
                    yield frame, face, target_mm

    def try_out(self, profile: Profile) -> None:
        """Show the corrected gaze, with its uncertainty, until a key is pressed."""
        before_deg, after_deg = profile.report.error_before_deg, profile.report.error_deg
        for frame in self._frames:
            face = self._face(frame)
            canvas = self._canvas(
                f"Saved. The error went from {before_deg:.1f} to {after_deg:.1f} degrees.",
                "The ring follows your gaze.",
                "Any key closes this.",
            )
            gaze = profile.correct(face.gaze, face.head) if face and face.gaze else None
            if point := self._screen.point(gaze):
                centre_px = self._pixel(
                    *np.clip(np.divide((point.x_px, point.y_px), self._screen.size_px), 0, 1)
                )
                radius_px = min(point.uncertainty_px / self._screen.size_px[0], 1) * _CANVAS_PX
                cv2.circle(canvas, centre_px, max(round(radius_px), 8), _ACCENT, 3, cv2.LINE_AA)
            if self._show(canvas) >= 0:
                return

    def _next(self) -> tuple[Frame, Face | None]:
        if (frame := next(self._frames, None)) is None:
            raise CalibrationError("the camera stopped before the calibration was over")
        return frame, self._face(frame)

    def _face(self, frame: Frame) -> Face | None:
        return next(iter(self._tracker.update(frame.image, frame.time_s)), None)

    def _pixel(self, x_share: float, y_share: float) -> tuple[int, int]:
        return round(x_share * self._size_px[0] - 0.5), round(y_share * self._size_px[1] - 0.5)

    def _canvas(self, *lines: str) -> Pixels:
        canvas = np.full((*self._size_px[::-1], 3), _GREY, np.uint8)
        for row, line in enumerate(lines):
            left_px = (_CANVAS_PX - cv2.getTextSize(line, _FONT, 0.9, 2)[0][0]) // 2
            baseline_px = self._size_px[1] // 2 + 60 * (row - 1)
            cv2.putText(canvas, line, (left_px, baseline_px), _FONT, 0.9, _INK, 2, cv2.LINE_AA)
        return canvas

    def _show(self, canvas: Pixels) -> int:
        """The key that was pressed, or -1. Closing the window or leaving full screen is Esc."""
        cv2.imshow(TITLE, canvas)
        key = cv2.waitKey(1)
        try:
            filling = cv2.getWindowProperty(TITLE, cv2.WND_PROP_FULLSCREEN) == cv2.WINDOW_FULLSCREEN
        except cv2.error:
            filling = False
        return key if filling else _ESCAPE

    def _show_or_cancel(self, canvas: Pixels) -> int:
        if (key := self._show(canvas)) == _ESCAPE:
            raise CalibrationError("the calibration was cancelled, and nothing was written")
        return key
