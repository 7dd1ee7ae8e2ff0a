"""Normalised faces in HDF5: MPIIFaceGaze's `pNN.mat` and ETH-XGaze's `subjectNNNN.h5`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.errors import InputError
from gazesdk.geometry.directions import to_directions
from training.datasets import mpii
from training.datasets.conventions import (
    ETH_POINTS,
    ETH_XGAZE,
    MPII,
    SIX_POINTS,
    normalised_part,
    not_radians,
    numbered,
)
from training.datasets.gaze_set import GazeSet, Part

_ETH_DISTANCES_MM = {224: 600.0, 448: 300.0}


def read_mpii_mat(files: Sequence[Path]) -> GazeSet:
    return GazeSet(MPII, mpii.CAMERA, [_read_mat(path) for path in files])


def _read_mat(path: Path) -> Part:
    faces, labels = _arrays(path, "Data/data", "Data/label")
    fits = faces.ndim == 4 and faces.shape[1] == 3 and labels.ndim == 2
    if not fits or len(labels) != len(faces) or labels.shape[1] < 4:
        raise InputError(
            f"{path}: got faces of shape {faces.shape} and labels of shape {labels.shape}; "
            "expected (N, 3, side, side) and (N, 4 or more)"
        )
    gaze_rad, head_rad = _angles(path, labels[:, :2]), _angles(path, labels[:, 2:4])
    # Half of the faces are stored mirrored, and some frames both ways.
    moments = numbered(np.abs(np.c_[gaze_rad, head_rad]).round(5))
    return normalised_part(
        str(path),
        [path.stem] * len(faces),
        moments,
        to_directions(gaze_rad),
        head_rad,
        SIX_POINTS,
        mpii.CAMERA,
        lambda row: np.ascontiguousarray(_face(path, faces, row).transpose(1, 2, 0)),
    )


def read_eth_xgaze(files: Sequence[Path]) -> GazeSet:
    parts, distances_mm = zip(*map(_read_subject, files), strict=True)
    return GazeSet(ETH_XGAZE, ETH_POINTS.camera(distances_mm[0]), parts)


def _read_subject(path: Path) -> tuple[Part, float]:
    faces, gaze, head, frames = _arrays(
        path, "face_patch", "face_gaze", "face_head_pose", "frame_index"
    )
    count = len(faces)
    fits = faces.shape[1:] in [(side_px, side_px, 3) for side_px in _ETH_DISTANCES_MM]
    if not fits or {gaze.shape, head.shape} != {(count, 2)} or frames.size != count:
        raise InputError(
            f"{path}: got faces {faces.shape}, gaze {gaze.shape}, head poses {head.shape} and "
            f"frames {frames.shape}; expected (N, 224 or 448, the same, 3), (N, 2), (N, 2), (N, 1)"
        )
    distance_mm = _ETH_DISTANCES_MM[faces.shape[1]]
    part = normalised_part(
        str(path),
        [path.stem] * count,
        numbered(frames[:]),  # 18 cameras see each moment
        to_directions(_angles(path, gaze[:])),
        _angles(path, head[:]),
        ETH_POINTS,
        ETH_POINTS.camera(distance_mm),
        lambda row: _face(path, faces, row),
    )
    return part, distance_mm


def _arrays(path: Path, *names: str) -> list[Any]:
    """They stay on disk, and keep the file open for as long as they live."""
    try:
        file = h5py.File(path, "r", rdcc_nbytes=0)
    except OSError as error:
        raise InputError(f"cannot read {path} as HDF5: {error}") from None
    for name in names:
        array = file.get(name)
        if not isinstance(array, h5py.Dataset) or not array.ndim or not array.size:
            hint = " (ETH-XGaze's test files have no labels)" if name == "face_gaze" else ""
            raise InputError(f"{path} has no {name}{hint}")
    return [file[name] for name in names]


def _angles(path: Path, values: Floats) -> Floats:
    if (faulty := not_radians(values)).any():
        row = faulty.argmax()
        raise InputError(
            f"{path}, face {row + 1}: got {values[row]}; expected pitch and yaw in radians"
        )
    return values.astype(float)


def _face(path: Path, faces: Any, row: int) -> Pixels:
    try:
        values = faces[row]
    except OSError as error:
        raise InputError(f"{path}, face {row + 1}: {error}") from None
    if values.dtype != np.uint8 and not (values.min() >= 0 and 1 < values.max() <= 255):
        raise InputError(
            f"{path}, face {row + 1}: got values from {values.min()} to {values.max()}; "
            "expected 0 to 255"
        )
    return values.astype(np.uint8, copy=False)
