"""The normalising warp: from a frame and head poses to the patches that a gaze network sees."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.directions import head_angles_rad
from gazesdk.geometry.head_model import HeadPoses
from gazesdk.geometry.normalise import VirtualCameras, virtual_cameras
from gazesdk.preprocess.region import Region
from gazesdk.preprocess.spec import GazeSpec

# Lens distortion is smooth, so it is computed on a grid this many points a side and interpolated.
_DISTORTION_GRID = 13
_ANCHOR_WEIGHTS = {"centre": (0, 0), "left_eye": (1, 0), "right_eye": (0, 1)}


class NormalisedFaces(NamedTuple):
    """A batch of faces as a `GazeSpec` describes them, before encoding."""

    patches: dict[str, Pixels]  # uint8 (faces, views, height, width, 1 for grey or 3 for BGR)
    head_rad: Floats | None = None
    landmarks: Floats | None = None


class _Views(NamedTuple):
    """What is constant about a spec's views, those of all its patches in a row."""

    to_virtual: Floats  # (V, 3, 3), patch pixels to virtual rays, before the anchor is added
    anchor_weights: Floats  # (V, 2), over the two eyes
    grid_px: Floats  # (V, 3, side * side), homogeneous and row by row
    widths_px: Floats  # (V,), from the first pixel's centre to the last one's


def normalise_faces(
    image: Pixels, intrinsics: Intrinsics, poses: HeadPoses, spec: GazeSpec
) -> tuple[NormalisedFaces, VirtualCameras]:
    """Cut every patch of every face from a BGR or grey frame."""
    cameras = virtual_cameras(poses, spec.normalisation)
    side = _DISTORTION_GRID if intrinsics.distorted else 2
    views = _views(spec, side)
    to_real = cameras.rotations.transpose(0, 2, 1)
    rays = poses.landmark_rays @ to_real * cameras.scales[:, None]
    landmarks = rays[..., :2] / rays[..., 2:]
    to_virtual = np.repeat(views.to_virtual[None], len(landmarks), 0)
    to_virtual[:, :, :2, 2] += views.anchor_weights @ landmarks[:, :2]
    to_rays = (to_real / cameras.scales[:, None])[:, None] @ to_virtual
    grids_px = intrinsics.project((to_rays @ views.grid_px).swapaxes(2, 3))
    top_edges_px = grids_px[:, :, side - 1] - grids_px[:, :, 0]
    steps_px = (np.hypot(top_edges_px[..., 0], top_edges_px[..., 1]) / views.widths_px).tolist()
    lows_px, highs_px = grids_px.min((1, 2)).tolist(), grids_px.max((1, 2)).tolist()
    to_frame = intrinsics.matrix @ to_rays

    patches = {
        patch.name: np.empty(
            (len(landmarks), len(patch.views), patch.height_px, patch.width_px, patch.planes),
            np.uint8,
        )
        for patch in spec.patches
    }
    for face, (low_px, high_px) in enumerate(zip(lows_px, highs_px, strict=True)):
        regions: dict[str, Region] = {}
        view = 0
        for patch in spec.patches:
            if (region := regions.get(patch.colour)) is None:
                region = regions[patch.colour] = Region(image, low_px + high_px, patch.planes == 1)
            for out in patches[patch.name][face]:
                if intrinsics.distorted:
                    grid_px = grids_px[face, view].T.reshape(2, side, side)
                    frame_px = _spread(patch.height_px) @ grid_px @ _spread(patch.width_px).T
                    region.remap(frame_px, steps_px[face][view], out)
                else:
                    region.warp(to_frame[face, view], steps_px[face][view], out)
                view += 1

    head_rad = head_angles_rad(cameras.rotations @ poses.rotations) if spec.wants_head else None
    in_patch = _in_first_view(landmarks, to_virtual, spec) if spec.wants_landmarks else None
    return NormalisedFaces(patches, head_rad, in_patch), cameras


def _in_first_view(points: Floats, to_virtual: Floats, spec: GazeSpec) -> Floats:
    """Points on the virtual image plane, from -1 to 1 across the first view."""
    size_px = np.array([spec.patches[0].width_px, spec.patches[0].height_px])
    first = to_virtual[:, :1]
    points_px = (points - first[..., :2, 2]) / first[..., (0, 1), (0, 1)]
    return (2 * points_px + 1) / size_px - 1


@lru_cache(maxsize=32)
def _views(spec: GazeSpec, side: int) -> _Views:
    rows = []
    for patch in spec.patches:
        last_px = np.array([patch.width_px - 1, patch.height_px - 1])
        y, x = np.mgrid[0 : last_px[1] : side * 1j, 0 : last_px[0] : side * 1j]
        grid_px = np.stack([x.ravel(), y.ravel(), np.ones(x.size)])
        for view in patch.views:
            step = np.array([-1 if view.mirrored else 1, 1]) / patch.focal_px
            to_virtual = np.diag([*step, 1])
            centre = np.divide(view.offset_mm, spec.normalisation.distance_mm)
            to_virtual[:2, 2] = centre - step * last_px / 2
            rows.append((to_virtual, _ANCHOR_WEIGHTS[view.anchor], grid_px, last_px[0]))
    return _Views(*(np.array(column, float) for column in zip(*rows, strict=True)))


@lru_cache(maxsize=32)
def _spread(pixels: int) -> Floats:
    """Weights (pixels, grid) of linear interpolation along one side of the distortion grid."""
    position = np.linspace(0, _DISTORTION_GRID - 1, pixels)
    return np.maximum(1 - np.abs(position[:, None] - np.arange(_DISTORTION_GRID)), 0)
