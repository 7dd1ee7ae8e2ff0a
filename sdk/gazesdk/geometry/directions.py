"""Directions and angles in the data sets' convention. Arrays may be batches."""

from math import atan2, degrees, hypot

import numpy as np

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
    sin, cos = np.sin(angles_rad), np.cos(angles_rad)
    directions = np.empty((*sin.shape[:-1], 3))
    directions[..., 0] = cos[..., 0] * sin[..., 1]
    directions[..., 1] = sin[..., 0]
    directions[..., 2] = cos[..., 0] * cos[..., 1]
    return -directions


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
    rotations = np.empty((*forward.shape[:-1], 3, 3))
    rotations[..., 2, :] = forward = unit(forward)
    rotations[..., 1, :] = down = unit(cross(forward, across))
    rotations[..., 0, :] = cross(down, forward)
    return rotations


def head_rotations(angles_rad: Floats, roll_rad: Floats) -> Floats:
    """The inverse of `head_angles_deg`, in radians."""
    yaw_rad, zero = angles_rad[..., 1], np.zeros_like(angles_rad[..., 1])
    level = np.stack([np.cos(yaw_rad), zero, -np.sin(yaw_rad)], -1)
    right, down, back = np.moveaxis(view_rotations(-to_directions(angles_rad), level), -2, 0)
    cos, sin = np.cos(roll_rad)[..., None], np.sin(roll_rad)[..., None]
    return np.stack([cos * right + sin * down, cos * down - sin * right, back], -1)
