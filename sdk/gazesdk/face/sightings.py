"""Faces as they appear in a picture, before any camera is assumed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gazesdk.arrays import Floats

FACE_WIDTH_MM, FACE_HEIGHT_MM = 142.0, 183.0  # the box of the average head
_CENTRE_WEIGHTS = np.array([0.3, 0.3, 0, 0.2, 0.2])


class Sightings(NamedTuple):
    """A batch of faces. Seen along the line of sight, a head is turned and then rolled."""

    landmarks_px: Floats  # (N, 5, 2)
    boxes_px: Floats  # (N, 4): x, y, width, height
    scores: Floats  # (N,)
    box_indices: Floats  # (N,), the caller's box that held the face, or -1
    px_per_mm: Floats  # (N,), if the head is of average size
    rolls_rad: Floats  # (N,), positive clockwise
    turns_rad: Floats  # (N, 2), how far the face points to the right and down

    def select(self, index: Any) -> "Sightings":
        """The rows that a mask, a slice or a list of indices picks."""
        return Sightings(*[column[index] for column in self])

    @staticmethod
    def join(batches: Sequence["Sightings"]) -> "Sightings":
        return Sightings(*map(np.concatenate, zip(NO_SIGHTINGS, *batches, strict=True)))


NO_SIGHTINGS = Sightings(
    landmarks_px=np.empty((0, 5, 2)),
    boxes_px=np.empty((0, 4)),
    scores=np.empty(0),
    box_indices=np.empty(0, int),
    px_per_mm=np.empty(0),
    rolls_rad=np.empty(0),
    turns_rad=np.empty((0, 2)),
)


class Places(NamedTuple):
    """Where to look. Points are complex, x + iy: `centre + axis * point_mm` is in the picture."""

    centres_px: Floats  # (N,), between the eyes and the mouth
    axes: Floats  # (N,), pixels per millimetre, turned by the roll

    def select(self, index: Any) -> "Places":
        return Places(self.centres_px[index], self.axes[index])


def as_complex(points: Floats) -> Floats:
    """Points (..., 2) as x + iy."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]


def as_points(numbers: Floats) -> Floats:
    """The inverse of `as_complex`."""
    return np.ascontiguousarray(numbers, np.complex128)[..., None].view(np.float64)


def face_centres(landmarks: Floats) -> Floats:
    """The centres of complex landmarks (..., 5)."""
    return landmarks @ _CENTRE_WEIGHTS


def places_of(sightings: Sightings) -> Places:
    return Places(
        face_centres(as_complex(sightings.landmarks_px)),
        sightings.px_per_mm * np.exp(1j * sightings.rolls_rad),
    )
