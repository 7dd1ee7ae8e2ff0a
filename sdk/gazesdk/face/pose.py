"""From sightings to heads in the camera's frame.

The follower reads a head's rotation relative to the line of sight, so the camera only has to say
where that line points and how large a pixel is there. A lens stretches the picture along and
across its radius, which turns nothing, so this holds at the edge of a wide-angle frame too.
"""

import cmath
import math

import numpy as np

from gazesdk.face.sightings import Sightings
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.head_model import HeadPoses

# The five landmarks, then the point between the eyes three times: as it is, a pixel right, and
# a pixel down.
_PROBES = np.vstack([np.eye(5), np.tile([0.5, 0.5, 0, 0, 0], (3, 1))])
_PROBE_STEPS_PX = np.eye(8, 2, -6)


def head_poses(sightings: Sightings, intrinsics: Intrinsics) -> HeadPoses:
    rays = intrinsics.rays(_PROBES @ sightings.landmarks_px + _PROBE_STEPS_PX)
    columns = rays[:, 5:], sightings.px_per_mm, sightings.rolls_rad, sightings.turns_rad
    # Plain numbers beat NumPy's overhead up to dozens of faces.
    rows = [_pose(*face) for face in zip(*[column.tolist() for column in columns], strict=True)]
    poses = np.array(rows).reshape(-1, 4, 3)
    return HeadPoses(poses[:, :3], poses[:, 3], rays[:, :5])


def _pose(
    probes: list[list[float]], px_per_mm: float, roll_rad: float, turn_rad: list[float]
) -> tuple[float, ...]:
    """The rotation, row by row, and the position."""
    (x, y, _), (right_x, right_y, _), (down_x, down_y, _) = probes
    length = math.sqrt(x * x + y * y + 1)
    pixel_area = abs((right_x - x) * (down_y - y) - (right_y - y) * (down_x - x))
    depth_mm = math.sqrt(length / pixel_area) / px_per_mm

    # Quaternions, each written as two complex numbers: w + iz and x + iy.
    roll = cmath.rect(1 / math.sqrt(2 * length * (length + 1)), roll_rad / 2)
    view_wz, view_xy = (length + 1) * roll, complex(-y, x) * roll.conjugate()
    angle_rad, towards_rad = cmath.polar(complex(*turn_rad))
    turn_w = math.cos(angle_rad / 2)
    turn_xy = -1j * cmath.rect(math.sin(angle_rad / 2), towards_rad)
    wz = view_wz * turn_w - view_xy * turn_xy.conjugate()
    xy = view_wz * turn_xy + view_xy * turn_w

    across, down = wz * wz + xy * xy, 1j * (wz * wz - xy * xy)
    back, bottom_row = -2j * wz * xy, 2j * wz.conjugate() * xy
    return (
        *(across.real, down.real, back.real),
        *(across.imag, down.imag, back.imag),
        *(bottom_row.real, bottom_row.imag, abs(wz) ** 2 - abs(xy) ** 2),
        *(x * depth_mm, y * depth_mm, depth_mm),
    )
