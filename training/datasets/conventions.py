"""Each public set's head model and virtual camera, in gazesdk's terms."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.errors import InputError
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.directions import head_rotations
from gazesdk.geometry.head_model import LANDMARKS_MM
from gazesdk.preprocess.spec import Normalisation
from training.datasets.gaze_set import Part
from training.models.face_patch import SPAN_MM

MPII, EYEDIAP, GAZE360, ETH_XGAZE = "MPIIFaceGaze", "EyeDiap", "Gaze360", "ETH-XGaze"


class HeadFrame(NamedTuple):
    """Where a set's face model has its mouth and its face centre, from between its eyes."""

    mouth_mm: tuple[float, float, float]
    centre_mm: tuple[float, float, float]

    @property
    def from_ours(self) -> Floats:
        """Takes our head's axes to the set's: the same face reads as tilted in another model."""
        own_rad, our_rad = (np.arctan2(z, y) for _, y, z in (self.mouth_mm, LANDMARKS_MM[3]))
        return cv2.Rodrigues(np.array([own_rad - our_rad, 0, 0]))[0]

    def camera(self, distance_mm: float) -> Normalisation:
        x, y, z = (self.centre_mm @ self.from_ours).round(3).tolist()
        return Normalisation((x, y, z), distance_mm)


# The mean of four eye corners and two mouth corners, all in one plane.
SIX_POINTS = HeadFrame(mouth_mm=(0, 68.595, 0), centre_mm=(0, 22.865, 0))
# Halfway from the eye corners to the nose corners of ETH-XGaze's face_model.txt.
ETH_POINTS = HeadFrame(mouth_mm=(0, 70.5, -8.3), centre_mm=(0, 23.7, -5.5))


def normalised_part(
    source: str,
    people: Sequence[str],
    moments: Floats,
    directions: Floats,
    head_rad: Floats,
    frame: HeadFrame,
    camera: Normalisation,
    picture: Callable[[int], Pixels],
) -> Part:
    """Square pictures whose face centre is on the axis. `head_rad` is NaN where unknown."""
    posed = np.isfinite(head_rad[:, 0])
    rotations = head_rotations(np.nan_to_num(head_rad), np.zeros(len(posed))) @ frame.from_ours
    positions_mm = np.array([0, 0, camera.distance_mm]) - rotations @ camera.centre_mm

    def read(row: int) -> tuple[Pixels, Intrinsics]:
        pixels = picture(row)
        if pixels.shape[0] != pixels.shape[1]:
            raise InputError(
                f"{source}, face {row + 1}: got a picture of {pixels.shape[1]} x "
                f"{pixels.shape[0]}; expected a square, normalised face"
            )
        return pixels, _virtual_intrinsics(len(pixels), camera.distance_mm)

    return Part(source, people, moments, directions, rotations, positions_mm, posed, read)


@lru_cache(maxsize=16)
def _virtual_intrinsics(side_px: int, distance_mm: float) -> Intrinsics:
    focal_px, middle_px = side_px * distance_mm / SPAN_MM, (side_px - 1) / 2
    return Intrinsics(np.array([[focal_px, 0, middle_px], [0, focal_px, middle_px], [0, 0, 1]]))


def not_radians(angles_rad: Floats) -> Floats:
    """Which rows of (pitch, yaw) cannot be angles in radians."""
    return ~((np.abs(angles_rad) / (np.pi / 2, np.pi)).max(1) <= 1.001)


def numbered(keys: Sequence[str] | Floats) -> Floats:
    """A number for each row, equal where the rows are."""
    return np.unique(keys, return_inverse=True, axis=0)[1].ravel()
