"""Where a gaze meets a screen or any other flat thing.

Things are placed in the room's frame, which is the camera's own unless a `CameraPose` says
otherwise. They are moved into the camera's frame once, so a frame's gaze is used as it comes.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gazesdk.arrays import Floats
from gazesdk.errors import InputError
from gazesdk.geometry.directions import head_rotations
from gazesdk.results import Gaze

_MM_PER_INCH = 25.4
_LARGEST = 1e7


def checked_vector(name: str, values: ArrayLike, size: int, positive: bool = False) -> Floats:
    try:
        vector = np.array(values, float)
    except (TypeError, ValueError):
        vector = np.empty(0)
    lowest = 1e-3 if positive else -_LARGEST
    if vector.shape != (size,) or not ((vector >= lowest) & (vector <= _LARGEST)).all():
        kind = "positive" if positive else "finite"
        raise InputError(f"`{name}`: got {values!r:.80}; expected {size} {kind} numbers")
    return vector


def _turn(pitch_deg: float, yaw_deg: float, roll_deg: float) -> Floats:
    angles_rad = np.radians(checked_vector("pitch, yaw, roll", (pitch_deg, yaw_deg, roll_deg), 3))
    return head_rotations(angles_rad[:2], angles_rad[2])


class CameraPose:
    """Where the camera is in the room, whose axes are those of a level camera: y is down.

    Positive `pitch_deg` tilts it up, `yaw_deg` turns it towards its own left, and `roll_deg`
    turns it clockwise as seen from behind. `mirrored` says that its frames are flipped left to
    right, as a selfie preview is; everything is still placed as it is in the real room.
    """

    def __init__(
        self,
        position_mm: ArrayLike = (0, 0, 0),
        pitch_deg: float = 0,
        yaw_deg: float = 0,
        roll_deg: float = 0,
        *,
        mirrored: bool = False,
    ) -> None:
        self._position_mm = checked_vector("position_mm", position_mm, 3)
        self._to_room = _turn(-pitch_deg, -yaw_deg, roll_deg) * (-1 if mirrored else 1, 1, 1)

    def point_to_camera(self, points_mm: ArrayLike) -> Floats:
        return (np.asarray(points_mm) - self._position_mm) @ self._to_room

    def direction_to_camera(self, directions: Floats) -> Floats:
        return directions @ self._to_room

    def direction_to_room(self, directions: Floats) -> Floats:
        return directions @ self._to_room.T


AT_ORIGIN = CameraPose()


@dataclass(frozen=True, slots=True)
class PlanePoint:
    """From the top left corner as the viewer sees it. `uncertainty_mm` is a 68% radius."""

    x_mm: float
    y_mm: float
    uncertainty_mm: float
    inside: bool


@dataclass(frozen=True, slots=True)
class ScreenPoint(PlanePoint):
    x_px: float
    y_px: float
    uncertainty_px: float


class Plane:
    """A rectangle of `size_mm` (width, height) in the room.

    `pitch_deg` and `yaw_deg` are those of a gaze that meets it squarely: zero for a wall that
    people face, and a pitch of -90 for a table.
    """

    def __init__(
        self,
        centre_mm: ArrayLike,
        size_mm: ArrayLike,
        pitch_deg: float = 0,
        yaw_deg: float = 0,
        roll_deg: float = 0,
        *,
        pose: CameraPose = AT_ORIGIN,
    ) -> None:
        width_mm, height_mm = checked_vector("size_mm", size_mm, 2, positive=True).tolist()
        self.size_mm: tuple[float, float] = width_mm, height_mm
        # Rows: the viewer's right, which is the camera's left; down; and the normal.
        self._axes = pose.direction_to_camera((_turn(pitch_deg, yaw_deg, roll_deg) * (-1, 1, 1)).T)
        centre_mm = pose.point_to_camera(checked_vector("centre_mm", centre_mm, 3))
        self._corner_mm = centre_mm - np.dot(self.size_mm, self._axes[:2]) / 2

    def position_mm(self, x_share: float, y_share: float) -> Floats:
        """The point at these shares of the width and height, in the camera's frame."""
        width_mm, height_mm = self.size_mm
        return self._corner_mm + np.dot((x_share * width_mm, y_share * height_mm), self._axes[:2])

    def local_mm(self, points_mm: Floats) -> Floats:
        """Points in the camera's frame as (right, down, off the plane) from the top left corner."""
        return (points_mm - self._corner_mm) @ self._axes.T

    def point(self, gaze: Gaze | None) -> PlanePoint | None:
        """Where the gaze meets the plane, even beside the rectangle; None if it never does."""
        if gaze is None:
            return None
        x_mm, y_mm, z_mm = self.local_mm(gaze.origin_mm).tolist()
        x, y, z = (self._axes @ gaze.direction).tolist()
        if z_mm * z >= 0 or abs(z) < 1e-6:
            return None
        reach_mm = -z_mm / z
        x_mm, y_mm = x_mm + reach_mm * x, y_mm + reach_mm * y
        # A slanted cone cuts an ellipse, whose two radii are averaged.
        radius_mm = reach_mm * math.tan(math.radians(min(gaze.uncertainty_deg, 89)))
        inside = 0 <= x_mm <= self.size_mm[0] and 0 <= y_mm <= self.size_mm[1]
        return PlanePoint(x_mm, y_mm, radius_mm * (1 + 1 / abs(z)) / 2, inside)

    def miss_deg(self, gaze: Gaze) -> float:
        """The angle by which a gaze passes the rectangle; 0 if it hits."""
        x_mm, y_mm, z_mm = self.local_mm(gaze.origin_mm).tolist()
        x, y, z = (self._axes @ gaze.direction).tolist()
        reach_mm = -z_mm / z if z_mm * z < 0 else _LARGEST
        hit = x_mm + reach_mm * x, y_mm + reach_mm * y
        nearest = min(max(hit[0], 0), self.size_mm[0]), min(max(hit[1], 0), self.size_mm[1])
        if nearest == hit and z_mm * z < 0:
            return 0.0
        return angle_deg((x, y, z), (nearest[0] - x_mm, nearest[1] - y_mm, -z_mm))

    def outline_mm(self) -> Floats:
        """Points around the edge, in the camera's frame."""
        return np.array([self.position_mm(x, y) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))])


class Screen(Plane):
    """A screen. `Screen(24)` is a 24 inch one at 1920 x 1080, with a webcam on top of it.

    It is upright, with the middle of its picture's top edge at `top_centre_mm`: by default 10 mm
    under the camera. For a webcam that is tilted down or mirrored, give its `pose`.
    """

    def __init__(
        self,
        diagonal_in: float,
        size_px: tuple[int, int] = (1920, 1080),
        *,
        top_centre_mm: ArrayLike = (0, 10, 0),
        pose: CameraPose = AT_ORIGIN,
    ) -> None:
        if not isinstance(diagonal_in, int | float) or not 1 <= diagonal_in <= 2000:
            raise InputError(f"`diagonal_in`: got {diagonal_in!r}; expected 1 to 2000 inches")
        pixels = checked_vector("size_px", size_px, 2, positive=True)
        self.size_px = math.ceil(pixels[0]), math.ceil(pixels[1])
        self._px_per_mm = math.hypot(*pixels) / (diagonal_in * _MM_PER_INCH)
        size_mm = pixels / self._px_per_mm
        top_mm = checked_vector("top_centre_mm", top_centre_mm, 3)
        super().__init__(np.add(top_mm, (0, size_mm[1] / 2, 0)), size_mm, pose=pose)

    def point(self, gaze: Gaze | None) -> ScreenPoint | None:
        if (point := super().point(gaze)) is None:
            return None
        x_mm, y_mm, radius_mm, scale = point.x_mm, point.y_mm, point.uncertainty_mm, self._px_per_mm
        return ScreenPoint(
            x_mm, y_mm, radius_mm, point.inside, x_mm * scale, y_mm * scale, radius_mm * scale
        )

    def region(self, box_px: ArrayLike) -> Plane:
        """The part of the screen at (x, y, width, height)."""
        box_mm = checked_vector("box_px", box_px, 4) / self._px_per_mm
        if box_mm[2:].min() <= 0:
            raise InputError(f"`box_px`: got {box_px!r}; expected a positive width and height")
        region = Plane((0, 0, 0), box_mm[2:])
        region._axes, region._corner_mm = self._axes, self._corner_mm + box_mm[:2] @ self._axes[:2]
        return region


def angle_deg(a: tuple[float, ...] | list[float], b: tuple[float, ...] | list[float]) -> float:
    """The angle between two directions, on plain floats since it runs per face and zone."""
    lengths = math.hypot(*a) * math.hypot(*b)
    cosine = (a[0] * b[0] + a[1] * b[1] + a[2] * b[2]) / lengths if lengths else -1.0
    return math.degrees(math.acos(max(min(cosine, 1.0), -1.0)))
