"""The detector's side of the graph: a pyramid packed into one picture in, proposals out.

The network knows one octave of face sizes, so each halving of the picture shows it the next.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels, Tensors
from gazesdk.face.sightings import FACE_WIDTH_MM, Places

CELL_PX = 8
SMALLEST_FACE_PX = 14
MIDDLE_FACE_PX = 20
GAP_GREY = 110
_LAST_LEVEL_PX = 24  # a face that fills a level this small is within the octave
_CHEAP_LEVEL_PX = 160
MAX_SIDE_PX = 1024
_TILE_MARGIN_PX = 32  # more than half of the receptive field

Run = Callable[[Tensors], Tensors]


class _Layout(NamedTuple):
    """The first level on top, and the others in a row beneath it."""

    shape: tuple[int, int]
    levels: list[tuple[int, int, int, int]]  # left, top, width, height
    level_of_cell: Floats
    origins_px: Floats  # complex, by level: where the picture's corner lies
    steps: Floats  # (levels, 2), picture pixels a level pixel


def propose(run: Run, image: Pixels, min_face_px: float, min_logit: float) -> tuple[Places, Floats]:
    """The place and the logit of every cell that passes `min_logit`, best first."""
    # A small picture can afford to show its smallest faces at the size that the network knows best.
    affordable = min(MIDDLE_FACE_PX / min_face_px, _CHEAP_LEVEL_PX / max(image.shape[:2]))
    layout = _layout(*image.shape[:2], max(SMALLEST_FACE_PX / min_face_px, affordable))
    cells = _run_in_tiles(run, _pack(image, layout))
    rows, columns = np.nonzero(cells[0] > min_logit)
    order = np.argsort(-cells[0, rows, columns])
    rows, columns = rows[order], columns[order]
    right, down, log_sizes, rolls_rad = cells[1:, rows, columns]
    levels = layout.level_of_cell[rows, columns]
    origins_px, (x_steps, y_steps) = layout.origins_px[levels], layout.steps[levels].T
    x_px = ((columns + right + 0.5) * CELL_PX - origins_px.real) * x_steps - 0.5
    y_px = ((rows + down + 0.5) * CELL_PX - origins_px.imag) * y_steps - 0.5
    axes = np.exp(log_sizes + 1j * rolls_rad) * (x_steps * (MIDDLE_FACE_PX / FACE_WIDTH_MM))
    return Places(x_px + 1j * y_px, axes), cells[0, rows, columns]


def _whole_cells(length_px: int) -> int:
    return -(-length_px // CELL_PX) * CELL_PX


@lru_cache(maxsize=16)
def _layout(height_px: int, width_px: int, shrink: float) -> _Layout:
    width, height = max(round(width_px * shrink), 1), max(round(height_px * shrink), 1)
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
    level_of_cell = np.zeros((shape[0] // CELL_PX, shape[1] // CELL_PX), np.uint8)
    for level, (left, top, _, _) in enumerate(levels):
        level_of_cell[top // CELL_PX :, left // CELL_PX :] = level
    steps = np.stack([width_px / widths, height_px / heights], 1)
    return _Layout(shape, levels, level_of_cell, lefts + 1j * tops, steps)


def _pack(image: Pixels, layout: _Layout) -> Pixels:
    packed = np.full(layout.shape, GAP_GREY, np.uint8)
    level = _grey_at_most(image, 2 * layout.levels[0][2], 2 * layout.levels[0][3])
    for left, top, width, height in layout.levels:
        level = cv2.resize(level, (width, height))  # halving, so bilinear is a box filter
        packed[top : top + height, left : left + width] = level
    return packed


def _grey_at_most(image: Pixels, width: int, height: int) -> Pixels:
    """Sampling, not averaging: the cost then hardly grows with the frame."""
    if image.shape[1] > 3 * width:
        image = cv2.resize(image, (width, height))
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    return cv2.resize(image, (width, height)) if image.shape[1] > width else image


def _run_in_tiles(run: Run, packed: Pixels) -> Floats:
    height, width = packed.shape
    if max(height, width) <= MAX_SIDE_PX:
        return run({"image": packed[None, None]})["cells"][0]
    stride_px = MAX_SIDE_PX - 2 * _TILE_MARGIN_PX

    def tile(top: int, left: int) -> Floats:
        above, before = min(top, _TILE_MARGIN_PX), min(left, _TILE_MARGIN_PX)
        reach_px = stride_px + _TILE_MARGIN_PX
        part = packed[top - above : top + reach_px, left - before : left + reach_px]
        cells = _run_in_tiles(run, np.ascontiguousarray(part))
        kept = cells[:, above // CELL_PX :, before // CELL_PX :]
        return kept[:, : stride_px // CELL_PX, : stride_px // CELL_PX]

    lefts = range(0, width, stride_px)
    return np.block([[tile(top, left) for left in lefts] for top in range(0, height, stride_px)])
