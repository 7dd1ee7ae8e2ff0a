"""The normalising warp: from a frame and head poses to the patches that a gaze network sees."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gazesdk._native import Views, cut_patches
from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.directions import head_angles_rad
from gazesdk.geometry.head_model import HeadPoses
from gazesdk.geometry.normalise import VirtualCameras
from gazesdk.preprocess.spec import GazeSpec

# Lens distortion is smooth, so it is computed on a grid this many points a side and interpolated.
_DISTORTION_GRID = 13
_ANCHOR_LANDMARKS = {"centre": -1, "left_eye": 0, "right_eye": 1}


class NormalisedFaces(NamedTuple):
    """A batch of faces as a `GazeSpec` describes them, before encoding."""

    patches: dict[str, Pixels]  # uint8 (faces, views, height, width, 1 for grey or 3 for BGR)
    head_rad: Floats | None = None
    landmarks: Floats | None = None


class _Views(NamedTuple):
    """What is constant about a spec's views, those of all its patches in a row."""

    native: Views
    first_corners: Floats  # (2, 2), on the virtual image plane, before the anchor is added
    shapes: dict[str, tuple[int, int, int, int]]  # of each patch, for one face


def normalise_faces(
    image: Pixels, intrinsics: Intrinsics, poses: HeadPoses, spec: GazeSpec
) -> tuple[NormalisedFaces, VirtualCameras]:
    """Cut every patch of every face from a BGR or grey frame."""
    views = _views(spec, _DISTORTION_GRID if intrinsics.distorted else 2)
    aimed, landmarks, rays = views.native.aim(*poses)
    cameras = VirtualCameras(aimed[:, :3], aimed[:, 3], spec.normalisation.distance_scaled)
    patches = {
        name: np.empty((len(rays), *shape), np.uint8) for name, shape in views.shapes.items()
    }
    cut_patches(image, intrinsics.project_homogeneous(rays), list(patches.values()))

    head_rad = head_angles_rad(cameras.rotations @ poses.rotations) if spec.wants_head else None
    in_patch = _in_first_view(landmarks[..., :2], views, spec) if spec.wants_landmarks else None
    return NormalisedFaces(patches, head_rad, in_patch), cameras


def _in_first_view(landmarks: Floats, views: _Views, spec: GazeSpec) -> Floats:
    """Landmarks on the virtual image plane, from -1 to 1 across the first view."""
    patch, (first, last) = spec.patches[0], views.first_corners
    if (anchor := _ANCHOR_LANDMARKS[patch.views[0].anchor]) >= 0:
        landmarks = landmarks - landmarks[:, anchor, None]
    size_px = np.array([patch.width_px, patch.height_px])
    points_px = (landmarks - first) / (last - first) * (size_px - 1)
    return (2 * points_px + 1) / size_px - 1


@lru_cache(maxsize=32)
def _views(spec: GazeSpec, side: int) -> _Views:
    grid = np.mgrid[-0.5 : 0.5 : side * 1j, -0.5 : 0.5 : side * 1j][::-1].reshape(2, -1).T
    grid_rays, anchors, shapes = [], [], {}
    for patch in spec.patches:
        shapes[patch.name] = len(patch.views), patch.height_px, patch.width_px, patch.planes
        for view in patch.views:
            size_px = (patch.width_px - 1) * (-1 if view.mirrored else 1), patch.height_px - 1
            centre = np.divide(view.offset_mm, spec.normalisation.distance_mm)
            grid_rays.append(np.c_[centre + grid * size_px / patch.focal_px, np.ones(len(grid))])
            anchors.append(_ANCHOR_LANDMARKS[view.anchor])
    camera = spec.normalisation
    native = Views(
        camera.centre_mm, camera.distance_mm, camera.levelled, np.array(grid_rays), anchors
    )
    return _Views(native, grid_rays[0][[0, -1], :2], shapes)
