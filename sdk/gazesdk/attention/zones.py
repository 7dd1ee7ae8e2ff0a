"""Named things to look at: rectangles, cones of direction, and the camera itself."""

from dataclasses import dataclass

import numpy as np

from gazesdk.attention.planes import AT_ORIGIN, CameraPose, Plane, angle_deg, checked_vector
from gazesdk.errors import InputError
from gazesdk.geometry.directions import to_directions
from gazesdk.results import Gaze

LENS_RADIUS_DEG = 10.0


class Cone:
    """The directions within `radius_deg` of a pitch and yaw in the room, wherever the head is."""

    def __init__(
        self, pitch_deg: float, yaw_deg: float, radius_deg: float, *, pose: CameraPose = AT_ORIGIN
    ) -> None:
        angles_rad = np.radians(checked_vector("pitch, yaw", (pitch_deg, yaw_deg), 2))
        self.axis: list[float] = pose.direction_to_camera(to_directions(angles_rad)).tolist()
        self.radius_deg = _checked_radius(radius_deg)

    def miss_deg(self, gaze: Gaze) -> float:
        return max(angle_deg(gaze.direction.tolist(), self.axis) - self.radius_deg, 0.0)


class Lens:
    """The camera, as seen from wherever the head is."""

    def __init__(self, radius_deg: float = LENS_RADIUS_DEG) -> None:
        self.radius_deg = _checked_radius(radius_deg)

    def miss_deg(self, gaze: Gaze) -> float:
        away_deg = 180 - angle_deg(gaze.direction.tolist(), gaze.origin_mm.tolist())
        return max(away_deg - self.radius_deg, 0.0)


@dataclass(frozen=True)
class Zone:
    """`dwell_s` replaces the scene's. With `away_s`, not looking here that long is an event."""

    name: str
    shape: Plane | Cone | Lens
    dwell_s: float | None = None
    away_s: float | None = None


def looks_at_camera(gaze: Gaze | None, within_deg: float = LENS_RADIUS_DEG) -> bool:
    return gaze is not None and Lens(within_deg).miss_deg(gaze) == 0


def _checked_radius(radius_deg: float) -> float:
    if not 0 < radius_deg <= 180:
        raise InputError(f"`radius_deg`: got {radius_deg}; expected above 0 and up to 180")
    return radius_deg
