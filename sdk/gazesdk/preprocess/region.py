"""Cutting small patches from a large frame without aliasing, and without touching all of it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels

# A bilinear warp that steps further than this between samples starts to alias.
_MAX_STEP_PX = 1.6
_MARGIN_PX = 4
_WARP_FLAGS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class Region:
    """Part of a frame, in the colour wanted, halved as often as each patch needs.

    `bounds_px` is (left, top, right, bottom). It may reach past the frame, whose edge then repeats.
    """

    __slots__ = ("_left", "_levels", "_top")

    def __init__(self, image: Pixels, bounds_px: Sequence[float], grey: bool) -> None:
        height, width = image.shape[:2]
        left, top, right, bottom = bounds_px
        self._left = min(max(int(left) - _MARGIN_PX, 0), width - 1)
        self._top = min(max(int(top) - _MARGIN_PX, 0), height - 1)
        pixels = image[
            self._top : max(int(bottom) + _MARGIN_PX, self._top + 1),
            self._left : max(int(right) + _MARGIN_PX, self._left + 1),
        ]
        if grey != (pixels.ndim == 2):
            pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY if grey else cv2.COLOR_GRAY2BGR)
        self._levels = [pixels]

    def warp(self, to_frame: Floats, step_px: float, out: Pixels) -> None:
        """Fill `out` through the homography `to_frame`, whose samples lie `step_px` apart."""
        pixels, shrink = self._level(step_px)
        to_level = np.array(
            ((shrink, 0, -shrink * self._left), (0, shrink, -shrink * self._top), (0, 0, 1))
        )
        size = out.shape[1], out.shape[0]
        cv2.warpPerspective(
            pixels, to_level @ to_frame, size, out, _WARP_FLAGS, cv2.BORDER_REPLICATE
        )

    def remap(self, frame_px: Floats, step_px: float, out: Pixels) -> None:
        """Fill `out` from the frame's points `frame_px` (2, height, width)."""
        pixels, shrink = self._level(step_px)
        x = ((frame_px[0] - self._left) * shrink).astype(np.float32)
        y = ((frame_px[1] - self._top) * shrink).astype(np.float32)
        cv2.remap(pixels, x, y, cv2.INTER_LINEAR, out, cv2.BORDER_REPLICATE)

    def _level(self, step_px: float) -> tuple[Pixels, float]:
        halvings = math.ceil(math.log2(step_px / _MAX_STEP_PX)) if step_px > _MAX_STEP_PX else 0
        while len(self._levels) <= halvings:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        return self._levels[halvings], 0.5**halvings
