"""From a sharp face to a small one: the paper's clean bicubic, or what a real camera does."""

from functools import cache

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels


@cache
def _matlab_weights(side_px: int, small_px: int) -> Floats:
    """MATLAB's `imresize`: Keys' cubic, stretched when shrinking, with the edges mirrored."""
    step_px = side_px / small_px
    stretch = max(step_px, 1)
    reach_px = int(2 * stretch) + 2
    taps_px = np.arange(-reach_px, side_px + reach_px)
    centres_px = (np.arange(small_px) + 0.5) * step_px - 0.5
    x = np.abs(centres_px[:, None] - taps_px) / stretch
    near, far = 1.5 * x**3 - 2.5 * x**2 + 1, -0.5 * x**3 + 2.5 * x**2 - 4 * x + 2
    kernel = np.select([x <= 1, x < 2], [near, far])
    weights = kernel @ np.eye(side_px)[np.pad(np.arange(side_px), reach_px, "symmetric")]
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


def matlab_bicubic(faces: Pixels, small_px: int) -> Pixels:
    """Square uint8 faces (..., side, side) at another size."""
    weights = _matlab_weights(faces.shape[-1], small_px)
    return _to_pixels(weights @ faces.astype(np.float32) @ weights.T)


def realistic(faces: Pixels, small_px: int, rng: np.random.Generator) -> Pixels:
    """(..., planes, side, side), each through its own unknown blur, sensor, noise and JPEG."""
    flat = faces.reshape(-1, *faces.shape[-3:]).transpose(0, 2, 3, 1)
    small = np.stack([_spoil(np.ascontiguousarray(face), small_px, rng) for face in flat])
    return small.transpose(0, 3, 1, 2).reshape(*faces.shape[:-2], small_px, small_px)


def _spoil(face: Pixels, small_px: int, rng: np.random.Generator) -> Pixels:
    planes = face.shape[2]
    # The face covers more or fewer of the sensor's pixels than the network takes.
    sensor_px = min(len(face), round(small_px * 2 ** rng.uniform(-0.5, 1)))
    face = cv2.filter2D(face, -1, _blur_kernel(len(face) / sensor_px, rng))
    face = cv2.resize(face, (sensor_px, sensor_px), interpolation=cv2.INTER_AREA)
    face = _to_pixels(face + rng.normal(0, rng.exponential(2), face.shape))
    if rng.random() < 0.5:
        flip = slice(None, None, -1 if planes == 3 else 1)  # the codec takes BGR
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 96))]
        file = cv2.imencode(".jpg", face[..., flip], quality)[1]
        face = np.asarray(cv2.imdecode(file, cv2.IMREAD_UNCHANGED))[..., flip]
    return cv2.resize(face, (small_px, small_px)).reshape(small_px, small_px, planes)


def _blur_kernel(step_px: float, rng: np.random.Generator) -> Floats:
    """A Gaussian of random widths and direction, under one sensor pixel wide."""
    sigmas_px = step_px * rng.uniform(0.1, 0.8) * rng.uniform(0.6, 1, 2)
    reach_px = int(3 * sigmas_px.max()) + 1
    y, x = np.mgrid[-reach_px : reach_px + 1, -reach_px : reach_px + 1]
    turned = (x + 1j * y) * np.exp(1j * rng.uniform(0, np.pi))
    kernel = np.exp(-0.5 * ((turned.real / sigmas_px[0]) ** 2 + (turned.imag / sigmas_px[1]) ** 2))
    return kernel / kernel.sum()


def _to_pixels(values: Floats) -> Pixels:
    return np.rint(values).clip(0, 255).astype(np.uint8)
