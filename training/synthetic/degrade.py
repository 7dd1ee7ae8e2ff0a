"""What light, a lens, a sensor and a codec do to a grey picture of a face."""

import cv2
import numpy as np

from gazesdk.arrays import Pixels
from training.synthetic.face_set import PX_PER_MM, SIDE_PX

FULL_FACE_PX = 140 * PX_PER_MM

_LEVELS = np.arange(256) / 255
_NOISE = np.random.default_rng(0).normal(128, 32, (2 * SIDE_PX,) * 2).clip(0, 255).astype(np.uint8)


def random_face_px(rng: np.random.Generator) -> float:
    """A width: a quarter are tiny, and a third as large as they are stored."""
    return float(np.interp(rng.random(), (0, 0.25, 0.67), (22, 60, FULL_FACE_PX)))


def shrink(picture: Pixels, face_px: float) -> Pixels:
    side_px = round(SIDE_PX * face_px / FULL_FACE_PX)
    # Halving takes OpenCV's fast path; the last step aliases a little, as cameras do.
    while len(picture) > 1.6 * side_px:
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(picture, (side_px, side_px))


def degrade(picture: Pixels, rng: np.random.Generator) -> Pixels:
    side_px = len(picture)
    chance = rng.random(5)
    if chance[0] < 0.6:
        cells = rng.integers(2, 9)
        gains = 128 * np.exp(rng.normal(0, rng.uniform(0.03, 0.25), (cells, cells)))
        shading = cv2.resize(gains.clip(0, 255).astype(np.uint8), (side_px, side_px))
        picture = cv2.multiply(picture, shading, scale=1 / 128)
    curve = _LEVELS ** np.exp(rng.normal(0, 0.25))
    # A camera exposes for the face, roughly.
    middle = slice(side_px // 3, 2 * side_px // 3)
    brightness = curve[int(cv2.mean(picture[middle, middle])[0])] + 0.02
    curve *= (0.42 / brightness) ** 0.7 * np.exp(min(rng.normal(-0.1, 0.3), 0.3))
    picture = cv2.LUT(picture, (255 * curve + rng.uniform(0, 12)).clip(0, 255).astype(np.uint8))

    if chance[1] < 0.6:
        sigma_px = rng.uniform(0.25, 0.45 + side_px / 220) * np.exp(rng.normal(0, 0.15, 2))
        picture = cv2.GaussianBlur(picture, (0, 0), sigma_px[0], sigmaY=sigma_px[1])
    if chance[2] < 0.75:
        top, left = rng.integers(SIDE_PX, size=2)
        noise, share = _NOISE[top : top + side_px, left : left + side_px], rng.exponential(2) / 32
        picture = cv2.addWeighted(picture, 1, noise, share, -128 * share)
    if chance[3] < 0.25:
        amount = rng.uniform(0.3, 1.5)
        picture = cv2.addWeighted(picture, 1 + amount, cv2.blur(picture, (5, 5)), -amount, 0)
    if chance[4] < 0.4:
        _, file = cv2.imencode(
            ".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))]
        )
        decoded = cv2.imdecode(file, cv2.IMREAD_GRAYSCALE)
        assert decoded is not None
        picture = decoded
    return picture
