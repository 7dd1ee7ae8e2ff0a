"""Recognises a data set's format, reads it, and checks that its pictures agree with its labels."""

from pathlib import Path

import numpy as np

from gazesdk.errors import InputError
from gazesdk.geometry.directions import head_angles_rad
from training.datasets import locating
from training.datasets.gaze_set import GazeSet
from training.datasets.gazehub import read_gazehub
from training.datasets.hdf5_sets import read_eth_xgaze, read_mpii_mat
from training.datasets.mpii import read_mpii
from training.datasets.own_pictures import LABELS, read_own_pictures

_FORMATS = {
    LABELS: read_own_pictures,
    "p[0-9][0-9]/p[0-9][0-9].txt": read_mpii,
    "p[0-9][0-9].mat": read_mpii_mat,
    "Label/*.label": read_gazehub,
    "train/subject*.h5": read_eth_xgaze,
    "subject*.h5": read_eth_xgaze,
}
_CHECKED_FACES = 12
_WRONG_DEG = 12.0


def open_set(path: Path) -> GazeSet:
    """`path` is a set's folder, or a CSV file of any name."""
    if path.is_file() and path.suffix.lower() in (".csv", ".tsv"):
        return read_own_pictures([path])
    for pattern, read in _FORMATS.items():
        if files := sorted(file for file in path.glob(pattern) if not file.name.startswith(".")):
            if read is read_mpii:
                _check_every_person_has_labels(path)
            data = read(files)
            if read is not read_own_pictures:
                _check_conventions(data, path)
            return data
    raise InputError(f"{path} holds no gaze data: expected one of {', '.join(_FORMATS)}")


def _check_every_person_has_labels(path: Path) -> None:
    for folder in sorted(path.glob("p[0-9][0-9]")):
        if not (labels := folder / f"{folder.name}.txt").is_file():
            raise InputError(f"{labels} is missing")


def _check_conventions(data: GazeSet, path: Path) -> None:
    """No header states which way up faces are stored, or the angles' order and signs."""
    upright, pairs = 0, []
    indices = np.unique(np.linspace(0, len(data) - 1, _CHECKED_FACES).astype(int))
    for index in indices:
        picture, intrinsics, labelled, posed = data.labelled(index)
        found = locating.face_near(picture, intrinsics, labelled)
        if found is None or found.rotations[0, 1, 1] < 0.5:
            continue
        upright += 1
        if posed:
            pairs.append(head_angles_rad(np.r_[labelled.rotations, found.rotations]))
    if upright < len(indices) / 6:
        raise InputError(
            f"{path}: found an upright face where the labels put one in only {upright} of "
            f"{len(indices)} pictures; are they stored turned, or in another layout?"
        )
    if len(pairs) < 4:
        return
    # Around their means, since face models differ in their tilt.
    labelled_deg, found_deg = np.degrees(pairs - np.mean(pairs, 0)).swapaxes(0, 1)
    readings = {
        "as labelled": labelled_deg,
        "with pitch and yaw swapped": labelled_deg[:, ::-1],
        "with the yaw negated": labelled_deg * (1, -1),
        "with the pitch negated": labelled_deg * (-1, 1),
        "with both negated": -labelled_deg,
    }
    gaps_deg = {how: np.hypot(*(read - found_deg).T).mean() for how, read in readings.items()}
    best = min(gaps_deg, key=lambda how: gaps_deg[how])
    if gaps_deg["as labelled"] > max(_WRONG_DEG, 2 * gaps_deg[best]):
        raise InputError(
            f"{path}: the labelled head poses are {gaps_deg['as labelled']:.0f} degrees from the "
            f"pictures', but {gaps_deg[best]:.0f} {best}; this copy has another convention"
        )
