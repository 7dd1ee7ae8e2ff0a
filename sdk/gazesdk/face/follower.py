"""The follower's side of the graph: levelled crops in, sightings out."""

import numpy as np

from gazesdk.arrays import Floats, Pixels, Tensors
from gazesdk.face.sightings import (
    FACE_HEIGHT_MM,
    FACE_WIDTH_MM,
    Places,
    Sightings,
    as_complex,
    as_points,
    face_centres,
)
from gazesdk.preprocess._native import cut_patches

CROP_PX = 64
CROP_MM_PER_PX = 2.5
_CORNERS_MM = [(CROP_PX - 1) / 2 * CROP_MM_PER_PX * at for at in (-1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j)]
_BOX_MM = np.array([FACE_WIDTH_MM, FACE_HEIGHT_MM])
# A box is centred a little above the landmarks, and slides towards the ear as the head turns.
_BOX_RISE_MM, _BOX_SLIDE_MM_PER_RAD = 6.0, 40.0


def cut_crops(image: Pixels, places: Places) -> Pixels:
    """Grey crops (N, 1, side, side) of a BGR or grey frame."""
    crops = np.empty((len(places.axes), 1, CROP_PX, CROP_PX, 1), np.uint8)
    corners = [
        [(corner.real, corner.imag, 1.0) for corner in [centre + axis * mm for mm in _CORNERS_MM]]
        for centre, axis in zip(places.centres_px.tolist(), places.axes.tolist(), strict=True)
    ]
    cut_patches(image, np.array(corners).reshape(-1, 1, 4, 3), [crops])
    return crops[..., 0]


def read_answers(answers: Tensors, places: Places, box_indices: Floats) -> Sightings:
    """The graph's `geometry` is seven pairs in the crop's frame.

    They are five landmarks in millimetres from its middle, the turn, and the corrections to the
    logarithm of the scale and to the roll.
    """
    geometry = as_complex(answers["geometry"])
    landmarks_px = places.centres_px[:, None] + places.axes[:, None] * geometry[:, :5]
    axes = places.axes * np.exp(geometry[:, 6])
    px_per_mm = np.abs(axes)
    slides_mm = geometry[:, 5].real * _BOX_SLIDE_MM_PER_RAD + 1j * _BOX_RISE_MM
    sizes_px = px_per_mm[:, None] * _BOX_MM
    corners_px = as_points(face_centres(landmarks_px) - axes * slides_mm) - 0.5 * sizes_px
    return Sightings(
        as_points(landmarks_px),
        np.concatenate((corners_px, sizes_px), 1),
        answers["scores"],
        box_indices,
        px_per_mm,
        np.arctan2(axes.imag, axes.real),
        as_points(geometry[:, 5]),
    )
