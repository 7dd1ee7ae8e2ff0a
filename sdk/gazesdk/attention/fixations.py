"""Fixations, by dispersion: a gaze that stays near its own mean."""

from collections.abc import Iterator

from gazesdk.attention.events import Event, EventKind
from gazesdk.attention.planes import angle_deg
from gazesdk.attention.scene import Timing
from gazesdk.attention.spells import TOLERANCE_S
from gazesdk.geometry.directions import pitch_yaw_deg
from gazesdk.results import Gaze


class Fixations:
    def __init__(self, track_id: int, timing: Timing) -> None:
        self._id, self._timing = track_id, timing
        self._sum: list[float] | None = None
        self._outlier: tuple[list[float], float] | None = None
        self._start_s = self._last_s = 0.0
        self.count = 0

    def update(self, gaze: Gaze, time_s: float) -> Iterator[Event]:
        direction = gaze.direction.tolist()
        if self._extend(direction, time_s):
            return
        # One frame elsewhere is noise. Two are a saccade, which ended at the first.
        if self._sum is not None and self._outlier is None:
            self._outlier = direction, time_s
            return
        first = self._outlier
        yield from self.end()
        if first is not None:
            self._begin(*first)
        if not self._extend(direction, time_s):
            self._begin(direction, time_s)

    def end(self) -> Iterator[Event]:
        duration_s = self._last_s - self._start_s
        if self._sum is not None and duration_s >= self._timing.fixation_s - TOLERANCE_S:
            self.count += 1
            pitch_deg, yaw_deg = pitch_yaw_deg(*self._sum)
            yield Event(
                EventKind.fixation, self._id, self._start_s, duration_s, None, pitch_deg, yaw_deg
            )
        self._sum = self._outlier = None

    def _begin(self, direction: list[float], time_s: float) -> None:
        self._sum, self._start_s, self._last_s = direction, time_s, time_s

    def _extend(self, direction: list[float], time_s: float) -> bool:
        if self._sum is None or angle_deg(direction, self._sum) > self._timing.fixation_deg:
            return False
        self._sum = [total + part for total, part in zip(self._sum, direction, strict=True)]
        self._last_s, self._outlier = time_s, None
        return True
