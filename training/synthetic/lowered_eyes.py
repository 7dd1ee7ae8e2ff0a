"""Makes the eyes in a photograph look further down, with their own pixels.

The upper lid sinks with the iris, and the lower lid hides part of it, so nothing has to be
painted. That does not hold for looking up or aside.
"""

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from training.assets.portraits import LOWER_LIDS, UPPER_LIDS

_IRIS_REACH_MM = 11.0  # from the eyeball's centre of rotation
_UPPER_LID_GAINS, _LOWER_LID_GAINS = (0.9, 1.3), (0.2, 0.45)
_ABOVE_MM, _BELOW_MM = 10.0, 7.0  # how far the skin follows each lid
_MOST_DROP_IN_GAPS = 0.75


def lower_eyes(
    photo: Pixels, mesh_px: Floats, px_per_mm: float, wanted_rad: float, rng: np.random.Generator
) -> tuple[Pixels, float]:
    """The new photograph, and the angle reached: narrow eyes would shut before `wanted_rad`."""
    lids_px = mesh_px[np.array([UPPER_LIDS, LOWER_LIDS]).swapaxes(0, 1), :2]
    reach_px = _IRIS_REACH_MM * px_per_mm
    gap_px = max((lids_px[:, 1, 4, 1] - lids_px[:, 0, 4, 1]).min(), 0)
    drop_px = min(reach_px * np.sin(wanted_rad), _MOST_DROP_IN_GAPS * gap_px)
    gains = rng.uniform(*_UPPER_LID_GAINS), rng.uniform(*_LOWER_LID_GAINS)
    lowered = photo.copy()
    for eye_px in lids_px:
        margins_px = (0, _ABOVE_MM * px_per_mm), (1, (_BELOW_MM + 3) * px_per_mm)
        left, top = np.maximum(eye_px.min((0, 1)) - margins_px[0], 0).astype(int)
        right, bottom = np.maximum(eye_px.max((0, 1)) + margins_px[1], 0).astype(int)
        if (part := lowered[top:bottom, left:right]).size:
            part[:] = _lowered(part, eye_px - (left, top), drop_px, gains, px_per_mm)
    return lowered, float(np.arcsin(drop_px / reach_px))


def _lowered(
    eye: Pixels, lids_px: Floats, drop_px: float, gains: tuple[float, float], px_per_mm: float
) -> Pixels:
    y, x = np.mgrid[: eye.shape[0], : eye.shape[1]].astype(np.float32)
    upper, lower = (np.interp(x[0], *lid_px.T) for lid_px in lids_px)
    # The lids are pinned at the corners.
    freedom = np.clip((lower - upper) / max((lower - upper).max(), 1e-3), 0, 1)
    upper_drop, lower_drop = (drop_px * gain * freedom for gain in gains)
    iris_drop = drop_px * np.minimum(1.4 * freedom, 1)
    above = np.clip(1 - (upper + upper_drop - y) / (_ABOVE_MM * px_per_mm + upper_drop), 0, 1)
    inside = np.clip((y - upper - upper_drop) / 2, 0, 1)
    front_drop = upper_drop * above**2 * (3 - 2 * above) + (iris_drop - upper_drop) * inside
    below = np.clip(1 - (y - lower - lower_drop) / (_BELOW_MM * px_per_mm), 0, 1)
    front, lid = (
        cv2.remap(
            eye, x, (y - drop).astype(np.float32), cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE
        )
        for drop in (front_drop, lower_drop * below)
    )
    covered = np.clip((y - lower - lower_drop) / 1.5 + 0.5, 0, 1).astype(np.float32)
    return cv2.blendLinear(lid, front, covered, 1 - covered)
