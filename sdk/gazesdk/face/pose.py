"""From sightings to heads in the camera's frame."""

from gazesdk import _native
from gazesdk.face.sightings import POINTS, Sightings
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.head_model import HeadPoses


def head_poses(sightings: Sightings, intrinsics: Intrinsics) -> HeadPoses:
    rays = intrinsics.rays(sightings.rows[:, POINTS].reshape(-1, 8, 2))
    return HeadPoses(*_native.head_poses(sightings.rows, rays))
