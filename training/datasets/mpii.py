"""MPIIFaceGaze as it was recorded: whole frames, and `pNN/pNN.txt`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from scipy.spatial.transform import Rotation

from gazesdk.arrays import Pixels
from gazesdk.errors import InputError
from gazesdk.geometry.camera import Camera, Intrinsics
from gazesdk.geometry.directions import unit
from training.datasets.conventions import MPII, SIX_POINTS, numbered
from training.datasets.gaze_set import GazeSet, Part
from training.datasets.label_table import LabelTable, spaced_rows

CAMERA = SIX_POINTS.camera(1000.0)
_COLUMNS = 28


def read_mpii(files: Sequence[Path]) -> GazeSet:
    return GazeSet(MPII, CAMERA, [_read_person(path) for path in files])


def _read_person(path: Path) -> Part:
    table = LabelTable(path, spaced_rows(path), _COLUMNS)
    turns, _, centres_mm, targets_mm = np.split(table.numbers(range(15, 27), 12), 4, 1)
    table.refuse(centres_mm[:, 2] <= 0, "the face centre is not in front of the camera")
    table.refuse((centres_mm == targets_mm).all(1), "the target is the face centre")
    rotations = Rotation.from_rotvec(turns).as_matrix() @ SIX_POINTS.from_ours
    camera = _read_camera(path.parent / "Calibration" / "Camera.mat")
    pictures = table.pictures(0, path.parent)

    def read(row: int) -> tuple[Pixels, Intrinsics]:
        picture = pictures(row)
        return picture, camera.intrinsics(picture.shape[1], picture.shape[0])

    return Part(
        str(path),
        people=[path.stem] * len(table),
        moments=numbered(pictures.names),
        directions=unit(targets_mm - centres_mm),
        rotations=rotations,
        positions_mm=centres_mm - rotations @ CAMERA.centre_mm,
        posed=np.ones(len(table), bool),
        read=read,
    )


def _read_camera(path: Path) -> Camera:
    try:
        with path.open("rb") as file:
            entries = loadmat(file)
        return Camera(entries["cameraMatrix"], entries["distCoeffs"])
    except KeyError as error:
        raise InputError(f"{path} has no {error}") from None
    except (OSError, ValueError, IndexError, MatReadError, NotImplementedError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
