"""Steadies a face's readings over time. The filter itself is in `cpp_ext/smoother.h`."""

from math import hypot, radians

import numpy as np

from gazesdk._native import Smoother, head_rotation
from gazesdk.arrays import Floats
from gazesdk.geometry.directions import pitch_yaw_deg
from gazesdk.results import Gaze, Head


class FaceSmoother:
    """One face's gaze direction, head angles and distance."""

    __slots__ = ("_direction", "_distance", "_head")

    def __init__(self) -> None:
        self._direction = Smoother(0.3, radians(2), radians(12))
        self._head = Smoother(0.15, 1.5, 8)
        self._distance = Smoother(0.3, 10, 100)

    def head(self, time_s: float, head: Head) -> Head:
        # Only the distance is noisy. The position stays on the ray through the eyes.
        distance_mm = hypot(*head.position_mm.tolist())
        scale = self._distance.update(time_s, distance_mm, 0.0, 0.0)[0] / distance_mm
        angles_deg = self._head.update(time_s, head.pitch_deg, head.yaw_deg, head.roll_deg)
        return Head(head.position_mm * scale, head_rotation(*map(radians, angles_deg)), *angles_deg)

    def gaze(self, time_s: float, gaze: Gaze, origin_mm: Floats) -> Gaze:
        x, y, z = self._direction.update(time_s, *gaze.direction.tolist())
        length = hypot(x, y, z)
        direction = np.array((x / length, y / length, z / length))
        return Gaze(origin_mm, direction, *pitch_yaw_deg(x, y, z), gaze.uncertainty_deg)
