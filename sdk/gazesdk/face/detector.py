"""The detector's side of the graph: a pyramid packed into one picture in, proposals out.

The network knows one octave of face sizes, so each halving of the picture shows it the next.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gazesdk._native import CELL_PX, MIDDLE_FACE_PX, proposals, shrink
from gazesdk.arrays import Floats, Pixels, Tensors
from gazesdk.face.sightings import Places

SMALLEST_FACE_PX = 14
GAP_GREY = 110
_LAST_LEVEL_PX = 24  # a face that fills a level this small is within the octave
_CHEAP_LEVEL_PX = 160
MAX_SIDE_PX = 1024
_TILE_MARGIN_PX = 32  # more than half of the receptive field

Run = Callable[[Tensors], Tensors]


class _Layout(NamedTuple):
    """The first level on top, and the others in a row beneath it."""

    shape: tuple[int, int]
    parts: Floats  # of each level: left, top, width, height
    levels: Floats  # left, top, and picture pixels a level pixel, across and down


def propose(run: Run, image: Pixels, min_face_px: float, min_logit: float) -> Places:
    """The place and the logit of every cell that passes `min_logit`, best first."""
    # A small picture can afford to show its smallest faces at the size that the network knows best.
    affordable = min(MIDDLE_FACE_PX / min_face_px, _CHEAP_LEVEL_PX / max(image.shape[:2]))
    layout = _layout(*image.shape[:2], max(SMALLEST_FACE_PX / min_face_px, affordable))
    packed = np.full(layout.shape, GAP_GREY, np.uint8)
    shrink(image, layout.parts, packed)
    return proposals(_run_in_tiles(run, packed), layout.levels, min_logit)


def _whole_cells(length_px: int) -> int:
    return -(-length_px // CELL_PX) * CELL_PX


@lru_cache(maxsize=16)
def _layout(height_px: int, width_px: int, scale: float) -> _Layout:
    width, height = max(round(width_px * scale), 1), max(round(height_px * scale), 1)
    # The network needs some surroundings, which a face that fills a tiny picture would lack.
    border = CELL_PX if min(width, height) <= 2 * _LAST_LEVEL_PX else 0
    levels = [(border, border, width, height)]
    left, top = 0, _whole_cells(border + height + CELL_PX // 2)
    while min(width, height) > _LAST_LEVEL_PX:
        width, height = (width + 1) // 2, (height + 1) // 2
        levels.append((left, top, width, height))
        left += _whole_cells(width + CELL_PX // 2)
    lefts, tops, widths, heights = np.array(levels).T
    bottom, right = int(max(tops + heights)), int(max(lefts + widths))
    shape = _whole_cells(bottom + border), _whole_cells(right + border)
    steps = width_px / widths, height_px / heights
    return _Layout(shape, np.array(levels, np.int64), np.stack([lefts, tops, *steps], 1))


def _run_in_tiles(run: Run, packed: Pixels) -> Floats:
    height, width = packed.shape
    if max(height, width) <= MAX_SIDE_PX:
        return run({"image": packed[None, None]})["cells"]
    stride_px = MAX_SIDE_PX - 2 * _TILE_MARGIN_PX

    def tile(top: int, left: int) -> Floats:
        above, before = min(top, _TILE_MARGIN_PX), min(left, _TILE_MARGIN_PX)
        reach_px = stride_px + _TILE_MARGIN_PX
        part = packed[top - above : top + reach_px, left - before : left + reach_px]
        cells = _run_in_tiles(run, np.ascontiguousarray(part))
        kept = cells[..., above // CELL_PX :, before // CELL_PX :]
        return kept[..., : stride_px // CELL_PX, : stride_px // CELL_PX]

    lefts = range(0, width, stride_px)
    return np.block([[tile(top, left) for left in lefts] for top in range(0, height, stride_px)])
