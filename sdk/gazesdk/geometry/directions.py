"""Directions and angles in the data sets' convention. Arrays may be batches."""

from math import atan2, degrees, hypot

import numpy as np

from gazesdk import _native
from gazesdk.arrays import Floats

_LEVI_CIVITA = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(9, 3)


def unit(vectors: Floats) -> Floats:
    return vectors / np.hypot.reduce(vectors, -1, keepdims=True)


def cross(a: Floats, b: Floats) -> Floats:
    """`np.cross` for (..., 3), without its overhead on a few vectors."""
    outer = a[..., :, None] * b[..., None, :]
    return outer.reshape(*outer.shape[:-2], 9) @ _LEVI_CIVITA


def to_angles_rad(directions: Floats) -> Floats:
    """Directions (..., 3) of any length to (pitch, yaw)."""
    x, y, z = -directions[..., 0], -directions[..., 1], -directions[..., 2]
    angles_rad = np.empty((*directions.shape[:-1], 2))
    angles_rad[..., 0] = np.arctan2(y, np.hypot(x, z))
    angles_rad[..., 1] = np.arctan2(x, z)
    return angles_rad


def pitch_yaw_deg(x: float, y: float, z: float) -> tuple[float, float]:
    """`to_angles_rad` for one direction, for each frame's results: NumPy costs more on so few."""
    return degrees(atan2(-y, hypot(x, z))), degrees(atan2(-x, -z))


def to_directions(angles_rad: Floats) -> Floats:
    """(pitch, yaw) to unit vectors (..., 3)."""
    rows_rad = np.ascontiguousarray(angles_rad, float).reshape(-1, 2)
    return _native.directions(rows_rad).reshape(*angles_rad.shape[:-1], 3)


def separation_deg(a: Floats, b: Floats) -> Floats:
    """The angle between directions (..., 3), exact for tiny angles too."""
    return np.degrees(np.arctan2(np.linalg.norm(cross(a, b), axis=-1), (a * b).sum(-1)))


def head_angles_rad(rotations: Floats) -> Floats:
    """(pitch, yaw) of the direction in which heads (..., 3, 3) face."""
    return to_angles_rad(-rotations[..., 2])


def head_angles_deg(rotation: Floats) -> tuple[float, float, float]:
    """One head's pitch, yaw and roll, which is positive clockwise in the picture."""
    (_, _, back_x), (across_y, down_y, back_y), (_, _, back_z) = rotation.tolist()
    return *pitch_yaw_deg(-back_x, -back_y, -back_z), degrees(atan2(across_y, down_y))


def view_rotations(forward: Floats, across: Floats) -> Floats:
    """Rotations (..., 3, 3) with rows right, down, forward, level with `across` (Zhang 2018)."""
    forward, across = np.broadcast_arrays(forward, across)
    rotations = _native.view_rotations(forward.reshape(-1, 3), across.reshape(-1, 3))
    return rotations.reshape(*forward.shape, 3)


def head_rotations(angles_rad: Floats, roll_rad: Floats | float) -> Floats:
    """The inverse of `head_angles_deg`, in radians."""
    heads = np.broadcast(angles_rad[..., 0], angles_rad[..., 1], roll_rad)
    return np.reshape([_native.head_rotation(*head) for head in heads], (*heads.shape, 3, 3))
