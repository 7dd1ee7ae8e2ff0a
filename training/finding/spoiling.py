"""What light and a cheap camera do to small grey pictures."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from gazesdk.arrays import Floats, Pixels
from training.finding.sketch import between, log_between

_NOISE = np.random.default_rng(0).standard_normal(1 << 20, np.float32)


def soften(rng: np.random.Generator, picture: Pixels, smallest_share: float) -> Pixels:
    """Lose detail: by few pixels (down to `smallest_share` of them a side), motion or JPEG."""
    side_px, kind = len(picture), rng.random()
    if kind < 0.08:
        length_px = int(between(rng, 1, 1 / smallest_share)) * 2 + 1
        return cv2.blur(picture, (length_px, 1) if rng.random() < 0.6 else (1, length_px))
    if kind < 0.16:
        return cv2.addWeighted(picture, 1.7, cv2.blur(picture, (3, 3)), -0.7, 0)
    if kind > 0.6:
        return picture
    small_px = round(side_px * log_between(rng, smallest_share, 1))
    small = cv2.resize(picture, (small_px, small_px), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.3:
        quality = cv2.IMWRITE_JPEG_QUALITY, int(between(rng, 25, 80))
        small = np.asarray(cv2.imdecode(cv2.imencode(".jpg", small, quality)[1], 0))
    return cv2.resize(small, (side_px, side_px))


def relight(rng: np.random.Generator, pictures: Pixels) -> Pixels:
    """Gamma, uneven light, exposure, haze and noise for square pictures (N, side, side)."""
    count, side_px, _ = pictures.shape

    def each(values: ArrayLike, share: float) -> Floats:
        return (np.asarray(values) * (rng.random(count) < share)).astype(np.float32)[:, None, None]

    knots = np.linspace(0, 3, side_px)[:, None] - np.arange(4)
    spread = np.maximum(1 - np.abs(knots), 0).astype(np.float32)
    shading = rng.standard_normal((count, 4, 4), np.float32) * each(rng.uniform(0, 0.5, count), 0.5)
    # A picture that is dark already has little contrast to lose.
    spare = np.minimum(pictures[:, ::4, ::4].mean((1, 2)) / 110, 1)
    shading += each(spare * rng.uniform(-1.7, 0, count), 0.2)
    shading += each(rng.uniform(0, 0.5, count), 0.25)
    light = np.log(pictures * np.float32(1 / 256) + np.float32(1 / 256))
    light *= np.exp(each(rng.normal(-0.05, 0.28, count), 0.7))
    light += spread @ shading @ spread.T
    np.exp(light, out=light)
    haze = each(spare * rng.uniform(0, 0.5, count), 0.15)
    light *= 255 * (1 - haze)
    light += 255 * haze * each(rng.uniform(0.2, 1, count), 1)
    noise = np.resize(_NOISE[rng.integers(len(_NOISE) // 2) :][: light.size], light.shape)
    light += noise * each(light.mean((1, 2)) ** 0.5 * rng.uniform(0, 0.6, count), 0.35)
    return light.clip(0, 255).astype(np.uint8)
