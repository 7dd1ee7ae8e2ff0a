"""Pictures without a face: scenes, their mirror images joined, and drawn prints."""

import cmath
from pathlib import Path

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.face.sightings import as_points
from training.assets.scenes import load_scenes
from training.finding.sketch import between, log_between, normal_point, oval

_HOLD_OUT_EVERY = 8
_PRINT_PX = 320
_MIDDLE_GREY = 128


class Backdrops:
    def __init__(self, assets: Path, held_out: bool) -> None:
        everything = enumerate(load_scenes(assets))
        self.scenes = [scene for i, scene in everything if (i % _HOLD_OUT_EVERY == 0) == held_out]
        rng = np.random.default_rng(held_out)
        prints = [_print(rng, scene) for scene in self.scenes[::3]]
        # Symmetry is what makes things look like faces.
        folded = [_folded(rng, scene) for scene in self.scenes[::3]]
        self._pyramids = [_pyramid(picture) for picture in self.scenes + prints + folded]

    def cut(self, rng: np.random.Generator, side_px: int, zoom: float) -> Pixels:
        """A random part of a random picture, enlarged `zoom` times."""
        pyramid = self._pyramids[int(rng.random() * len(self._pyramids))]
        halvings = min(int(zoom < 0.6) + int(zoom < 0.3), 2)
        picture = pyramid[halvings]
        angle_rad = between(rng, -0.2, 0.2) if rng.random() < 0.7 else between(rng, -3.2, 3.2)
        down = 1j * cmath.rect(0.5**halvings / zoom, angle_rad)
        across = down * (1j if rng.random() < 0.5 else -1j) * between(rng, 0.8, 1.25)
        middle = complex(rng.random() * picture.shape[1], rng.random() * picture.shape[0])
        corner = middle - (across + down) * side_px / 2
        matrix = np.array(
            ((across.real, down.real, corner.real), (across.imag, down.imag, corner.imag))
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(picture, matrix, (side_px,) * 2, None, flags, cv2.BORDER_REFLECT)

    def cloth(self, rng: np.random.Generator, side_px: int, grey: float, contrast: float) -> Pixels:
        """A texture around `grey`, with `contrast` times a scene's."""
        cut = self.cut(rng, side_px, log_between(rng, 0.5, 3))
        return cv2.addWeighted(cut, contrast, cut, 0, grey - contrast * cv2.mean(cut)[0])


def _pyramid(picture: Pixels) -> list[Pixels]:
    half = cv2.pyrDown(picture)
    return [picture, half, cv2.pyrDown(half)]


def _folded(rng: np.random.Generator, scene: Pixels) -> Pixels:
    """Strips of a scene, each beside its mirror image."""
    strips = np.array_split(np.rot90(scene, int(rng.integers(4))), rng.integers(5, 14), axis=1)
    return np.hstack([np.hstack([strip, strip[:, ::-1]]) for strip in strips[::2]])


def _print(rng: np.random.Generator, scene: Pixels) -> Pixels:
    """Lettering, shapes, curls and cartoon skulls, as on clothes and posters."""
    canvas = cv2.resize(scene, (2 * _PRINT_PX,) * 2) // 4 + np.uint8(rng.integers(190))
    for _ in range(70):
        at = complex(*rng.uniform(0, len(canvas), 2))
        size_px, ink, kind = log_between(rng, 50, 190), between(rng, 0, 255), rng.random()
        if kind < 0.25:
            word = "".join(map(chr, rng.integers(35, 123, 6)))
            origin, weight = (int(at.real), int(at.imag)), int(rng.integers(2, 9))
            cv2.putText(canvas, word, origin, int(rng.integers(4)), size_px / 70, (ink,), weight)
        elif kind < 0.45:
            _fill(canvas, oval(at, size_px, size_px * rng.random(), rng.normal(0, 0.1, 20)), ink)
        elif kind < 0.6:
            for _ in range(60):
                curl = oval(at + normal_point(rng, size_px / 4), *rng.uniform(6, 25, 2))[:14]
                shade = (ink * rng.random(),)
                cv2.polylines(canvas, [as_points(curl).astype(np.int32)], False, shade, 2)
        else:
            _skull(rng, canvas, at, cmath.rect(size_px, rng.normal(0, 0.25)))
    return cv2.resize(canvas, (_PRINT_PX,) * 2)


def _skull(rng: np.random.Generator, canvas: Pixels, at: complex, axis: complex) -> None:
    paper, ink = between(rng, _MIDDLE_GREY, 255), between(rng, 0, 90)
    socket = oval(
        between(rng, 0.15, 0.26),
        between(rng, 0.1, 0.33),
        between(rng, 0.1, 0.33),
        rng.normal(0, 0.08, 20),
    )
    nose = (np.array([0, 1 + 2j, -1 + 2j]) * between(rng, 0, 0.1)) + 0.13j
    mouth = oval(0.45j, between(rng, 0.2, 0.55), between(rng, 0.03, 0.2))
    teeth = [oval(x + 0.45j, 0.06, 0.16) for x in np.arange(-2, 3) * 0.09 if rng.random() < 0.7]
    cranium, jaw = oval(-0.08j, 1, between(rng, 0.8, 1.2)), oval(0.35j, between(rng, 0.5, 0.9), 0.7)
    layers = ([cranium, jaw], paper), ([socket, -socket.conj(), nose, mouth], ink), (teeth, paper)
    for outlines, grey in layers:
        for outline in outlines:
            _fill(canvas, at + axis * outline, grey)


def _fill(canvas: Pixels, outline_px: Floats, grey: float) -> None:
    cv2.fillPoly(canvas, [as_points(outline_px).astype(np.int32)], (grey,))
