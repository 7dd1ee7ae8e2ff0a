"""The normalising warp: from a frame and head poses to the patches that a gaze network sees."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.directions import head_angles_rad
from gazesdk.geometry.head_model import HeadPoses
from gazesdk.geometry.normalise import VirtualCameras, virtual_cameras
from gazesdk.preprocess._native import cut_patches
from gazesdk.preprocess.spec import GazeSpec

# Lens distortion is smooth, so it is computed on a grid this many points a side and interpolated.
_DISTORTION_GRID = 13
_ANCHOR_WEIGHTS = {"centre": np.zeros(5), "left_eye": np.eye(5)[0], "right_eye": np.eye(5)[1]}
_AHEAD = np.array([0.0, 0, 1])


class NormalisedFaces(NamedTuple):
    """A batch of faces as a `GazeSpec` describes them, before encoding."""

    patches: dict[str, Pixels]  # uint8 (faces, views, height, width, 1 for grey or 3 for BGR)
    head_rad: Floats | None = None
    landmarks: Floats | None = None


class _Views(NamedTuple):
    """What is constant about a spec's views, those of all its patches in a row."""

    grid_rays: Floats  # (V, side * side, 3), of the virtual camera, before the anchor is added
    anchor_weights: Floats  # (V, 5), over the landmarks
    shapes: dict[str, tuple[int, int, int, int]]  # of each patch, for one face


def normalise_faces(
    image: Pixels, intrinsics: Intrinsics, poses: HeadPoses, spec: GazeSpec
) -> tuple[NormalisedFaces, VirtualCameras]:
    """Cut every patch of every face from a BGR or grey frame."""
    cameras = virtual_cameras(poses, spec.normalisation)
    views = _views(spec, _DISTORTION_GRID if intrinsics.distorted else 2)
    zooms = cameras.scales[:, :, None]
    rays = poses.landmark_rays @ (cameras.rotations * zooms).transpose(0, 2, 1)
    landmarks = rays / rays[..., 2:] - _AHEAD  # on the virtual image plane
    grid_rays = views.grid_rays + (views.anchor_weights @ landmarks)[:, :, None]
    grids = intrinsics.project_homogeneous(grid_rays @ (cameras.rotations / zooms)[:, None])
    patches = {
        name: np.empty((len(rays), *shape), np.uint8) for name, shape in views.shapes.items()
    }
    cut_patches(image, grids, list(patches.values()))

    head_rad = head_angles_rad(cameras.rotations @ poses.rotations) if spec.wants_head else None
    in_patch = _in_first_view(landmarks, grid_rays, spec) if spec.wants_landmarks else None
    return NormalisedFaces(patches, head_rad, in_patch), cameras


def _in_first_view(points: Floats, grid_rays: Floats, spec: GazeSpec) -> Floats:
    """Points on the virtual image plane, from -1 to 1 across the first view."""
    size_px = np.array([spec.patches[0].width_px, spec.patches[0].height_px])
    first, last = grid_rays[:, :1, 0, :2], grid_rays[:, :1, -1, :2]
    points_px = (points[..., :2] - first) / (last - first) * (size_px - 1)
    return (2 * points_px + 1) / size_px - 1


@lru_cache(maxsize=32)
def _views(spec: GazeSpec, side: int) -> _Views:
    grid = np.mgrid[-0.5 : 0.5 : side * 1j, -0.5 : 0.5 : side * 1j][::-1].reshape(2, -1).T
    grid_rays, anchor_weights, shapes = [], [], {}
    for patch in spec.patches:
        shapes[patch.name] = len(patch.views), patch.height_px, patch.width_px, patch.planes
        for view in patch.views:
            size_px = (patch.width_px - 1) * (-1 if view.mirrored else 1), patch.height_px - 1
            centre = np.divide(view.offset_mm, spec.normalisation.distance_mm)
            grid_rays.append(np.c_[centre + grid * size_px / patch.focal_px, np.ones(len(grid))])
            anchor_weights.append(_ANCHOR_WEIGHTS[view.anchor])
    return _Views(np.array(grid_rays), np.array(anchor_weights), shapes)
