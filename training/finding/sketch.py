"""A small grey picture that is drawn on in a face's own millimetres."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.face.sightings import as_points

_CIRCLE = np.exp(2j * np.pi * np.arange(20) / 20)
_FRACTION_BITS = 4
_MAX_STEP_PX = 1.9


class View(NamedTuple):
    """An affine map of complex points: `centre + axis * z + stretch * conj(z)`."""

    centre: complex
    axis: complex
    stretch: complex = 0

    def of(self, points: Floats) -> Floats:
        return self.centre + self.axis * points + self.stretch * np.conjugate(points)


def draw_picture(
    picture: Pixels, source: View, view: View, side_px: int, border: int = cv2.BORDER_REPLICATE
) -> Pixels:
    """`picture` warped so that `source`, which has no stretch, lands on `view`."""
    centre, axis = source.centre, source.axis
    while abs(axis) > _MAX_STEP_PX * abs(view.axis):
        picture, centre, axis = cv2.pyrDown(picture), centre / 2, axis / 2
    straight, mirrored = view.axis / axis, view.stretch / axis.conjugate()
    across, down = straight + mirrored, 1j * (straight - mirrored)
    corner = view.centre - straight * centre - mirrored * centre.conjugate()
    matrix = np.array(
        ((across.real, down.real, corner.real), (across.imag, down.imag, corner.imag))
    )
    return cv2.warpAffine(picture, matrix, (side_px, side_px), borderMode=border)


def oval(centre: complex, width: float, height: float, roughness: Floats | float = 0) -> Floats:
    """Twenty points; `roughness` moves each outwards by that share of the radius."""
    return centre + (width / 2 * _CIRCLE.real + 0.5j * height * _CIRCLE.imag) * (1 + roughness)


def between(rng: np.random.Generator, low: float, high: float) -> float:
    """`rng.uniform` without its overhead."""
    return low + (high - low) * rng.random()


def log_between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def normal_point(rng: np.random.Generator, spread: float) -> complex:
    return spread * complex(rng.standard_normal(), rng.standard_normal())


class Sketch:
    def __init__(self, pixels: Pixels, view: View) -> None:
        self.pixels, self.view = pixels, view

    def mask(self, outlines_mm: Sequence[Floats], feather_mm: float = 0) -> Pixels:
        mask = np.zeros_like(self.pixels)
        for outline_mm in outlines_mm:
            corners = as_points(self.view.of(outline_mm) * 2**_FRACTION_BITS).astype(np.int32)
            cv2.fillPoly(mask, [corners], (255,), cv2.LINE_8, _FRACTION_BITS)
        side = 3 + 2 * int(feather_mm * abs(self.view.axis) / 2)
        return cv2.blur(mask, (side, side))

    def paint(self, layer: Pixels, mask: Pixels, opacity: float = 1) -> None:
        weights = mask * np.float32(opacity / 255)
        self.pixels = cv2.blendLinear(layer, self.pixels, weights, 1 - weights)
