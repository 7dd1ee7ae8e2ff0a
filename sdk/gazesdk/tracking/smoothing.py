"""Smoothing that averages while a signal rests and lets go when it jumps.

It runs for every face of every frame, so it works on plain floats: NumPy costs more on so few.
"""

from math import cos, exp, hypot, inf, radians, sin

import numpy as np

from gazesdk.arrays import Floats
from gazesdk.geometry.directions import pitch_yaw_deg
from gazesdk.results import Gaze, Head

_NOISE_MEMORY_S = 0.7
_DRIFT_MEMORY_S = 0.1
# A change of this many times the noise (its root mean square) halves the weight of the past.
_JUMP_IN_NOISES = 3.0
# A change that persists is believed sooner than a single one.
_DRIFT_WEIGHT = 4.5


class Smoother:
    """A fading average of three numbers that measures their noise as it goes.

    A change counts as a jump from three times the noise, kept within `jump_range`. A jump wipes
    the average, so a saccade comes through in one frame and slow pursuit lags only by the noise.
    """

    __slots__ = (
        "_drift",
        "_jump_range",
        "_memory_s",
        "_noise",
        "_older",
        "_raw",
        "_smooth",
        "_time_s",
        "_weight",
    )

    def __init__(self, memory_s: float, jump_range: tuple[float, float]) -> None:
        self._memory_s = memory_s
        # Both are squared, like every size below.
        self._jump_range = jump_range[0] ** 2, jump_range[1] ** 2
        self._noise = jump_range[0] * jump_range[1] / _JUMP_IN_NOISES**2
        self._raw = self._older = self._smooth = self._drift = (0.0, 0.0, 0.0)
        self._time_s, self._weight = -inf, 0.0

    def update(self, time_s: float, x: float, y: float, z: float) -> tuple[float, float, float]:
        step_s, self._time_s = time_s - self._time_s, time_s
        (raw_x, raw_y, raw_z), self._raw = self._raw, (x, y, z)
        if not step_s < 5 * self._memory_s:
            self._smooth, self._drift, self._weight = self._raw, (0.0, 0.0, 0.0), 1.0
            self._older = self._raw
            return self._raw
        old_x, old_y, old_z = self._smooth
        dx, dy, dz = x - old_x, y - old_y, z - old_z
        drift_x, drift_y, drift_z = self._drift
        share = step_s / (step_s + _DRIFT_MEMORY_S)
        drift_x += share * (dx - drift_x)
        drift_y += share * (dy - drift_y)
        drift_z += share * (dz - drift_z)

        lowest, highest = self._jump_range
        jump = self._noise * _JUMP_IN_NOISES**2
        jump = lowest if jump < lowest else highest if jump > highest else jump
        change = dx * dx + dy * dy + dz * dz
        drift = _DRIFT_WEIGHT * (drift_x * drift_x + drift_y * drift_y + drift_z * drift_z)
        surprise = (change if change > drift else drift) / jump
        trust = 1 / (1 + surprise * surprise * surprise * surprise)
        self._weight = self._weight * exp(-step_s / self._memory_s) * trust + 1
        self._drift = drift_x * trust, drift_y * trust, drift_z * trust

        # A second difference leaves steady motion out of the noise, and saccades are clipped.
        (older_x, older_y, older_z), self._older = self._older, (raw_x, raw_y, raw_z)
        bend = hypot(x - 2 * raw_x + older_x, y - 2 * raw_y + older_y, z - 2 * raw_z + older_z)
        noise = bend * bend / 6
        noise = noise if noise < jump / 2 else jump / 2
        self._noise += step_s / (step_s + _NOISE_MEMORY_S) * (noise - self._noise)

        gain = 1 / self._weight
        self._smooth = old_x + gain * dx, old_y + gain * dy, old_z + gain * dz
        return self._smooth


class FaceSmoother:
    """One face's gaze direction, head angles and distance."""

    __slots__ = ("_direction", "_distance", "_head")

    def __init__(self) -> None:
        self._direction = Smoother(0.3, (radians(2), radians(12)))
        self._head = Smoother(0.15, (1.5, 8))
        self._distance = Smoother(0.3, (10, 100))

    def head(self, time_s: float, head: Head) -> Head:
        # Only the distance is noisy. The position stays on the ray through the eyes.
        distance_mm = hypot(*head.position_mm.tolist())
        scale = self._distance.update(time_s, distance_mm, 0.0, 0.0)[0] / distance_mm
        angles_deg = self._head.update(time_s, head.pitch_deg, head.yaw_deg, head.roll_deg)
        return Head(head.position_mm * scale, _head_rotation(*angles_deg), *angles_deg)

    def gaze(self, time_s: float, gaze: Gaze, origin_mm: Floats) -> Gaze:
        x, y, z = self._direction.update(time_s, *gaze.direction.tolist())
        length = hypot(x, y, z)
        direction = np.array((x / length, y / length, z / length))
        return Gaze(origin_mm, direction, *pitch_yaw_deg(x, y, z), gaze.uncertainty_deg)


def _head_rotation(pitch_deg: float, yaw_deg: float, roll_deg: float) -> Floats:
    """`directions.head_rotations` for one head, in a twentieth of its time."""
    pitch, yaw, roll = radians(pitch_deg), radians(yaw_deg), radians(roll_deg)
    sp, cp, sy, cy, sr, cr = sin(pitch), cos(pitch), sin(yaw), cos(yaw), sin(roll), cos(roll)
    return np.array(
        (
            (cr * cy - sr * sp * sy, -cr * sp * sy - sr * cy, cp * sy),
            (sr * cp, cr * cp, sp),
            (-cr * sy - sr * sp * cy, sr * sy - cr * sp * cy, cp * cy),
        )
    )
