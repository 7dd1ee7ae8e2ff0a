"""Faces as they appear in a picture, before any camera is assumed.

Places and sightings are tables of the structs in `cpp_ext/faces.h`. A row of either begins with a
place: its centre and its axis, as complex numbers such that `centre + axis * point_mm` is in the
picture.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gazesdk._native import CENTRE_WEIGHTS
from gazesdk.arrays import Floats

Places: TypeAlias = Floats

SCORE = 4  # for a proposal, the logit
BOX, TURN, LANDMARKS, POINTS = slice(5, 9), slice(9, 11), slice(11, 21), slice(11, 27)


class Sightings(NamedTuple):
    rows: Floats
    box_indices: Floats  # the caller's box that held each face, or -1

    @property
    def scores(self) -> Floats:
        return self.rows[:, SCORE]

    @property
    def boxes_px(self) -> Floats:
        """(N, 4): x, y, width, height."""
        return self.rows[:, BOX]

    @property
    def landmarks_px(self) -> Floats:
        return self.rows[:, LANDMARKS].reshape(-1, 5, 2)

    def select(self, index: Any) -> "Sightings":
        """The rows that a mask, a slice or a list of indices picks."""
        return Sightings(self.rows[index], self.box_indices[index])

    @staticmethod
    def join(batches: Sequence["Sightings"]) -> "Sightings":
        return Sightings(*map(np.concatenate, zip(NO_SIGHTINGS, *batches, strict=True)))


NO_SIGHTINGS = Sightings(np.empty((0, POINTS.stop)), np.empty(0, int))


def as_complex(points: Floats) -> Floats:
    """Points (..., 2) as x + iy."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]


def as_points(numbers: Floats) -> Floats:
    """The inverse of `as_complex`."""
    return np.ascontiguousarray(numbers, np.complex128)[..., None].view(np.float64)


def face_centres(landmarks: Floats) -> Floats:
    """The centres of complex landmarks (..., 5)."""
    return landmarks @ np.array(CENTRE_WEIGHTS)
