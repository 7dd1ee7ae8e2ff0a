"""Teaching the detector, on mosaics of small tiles that are staged once."""

import cmath
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from gazesdk._native import CELL_PX, FACE_WIDTH_MM, MIDDLE_FACE_PX
from gazesdk.arrays import Floats, Pixels, Tensors
from training.finding.backdrops import Backdrops
from training.finding.heads import Heads
from training.finding.networks import Detector
from training.finding.sketch import View, between, log_between, normal_point
from training.finding.spoiling import relight, soften
from training.finding.staging import decoy, stage

_TILE_PX = 48
_TILES_A_SIDE = 4
_MOSAICS = 6
_FACE_SHARE = 0.5
_FACE_PX = 12.0, 33.0
_POSITIVE_REACH_PX, _IGNORED_REACH_PX = 5.5, 9.5


class _Tiles(NamedTuple):
    pixels: Pixels
    faces: Floats  # (N, 4): x, y, the logarithm of the size, and the roll; far away if no face


class DetectorTask:
    def __init__(
        self, sources: tuple[Heads, Backdrops], held_out: tuple[Heads, Backdrops], tiles: int
    ) -> None:
        self._tiles = _stage_tiles(*sources, tiles)
        checks = _stage_tiles(*held_out, min(tiles, 6000))
        self.checks = _mosaics(np.random.default_rng(0), checks, -(-len(checks.pixels) // 16))

    def batch(self, step: int, rng: np.random.Generator) -> Tensors:
        return _mosaics(rng, self._tiles, _MOSAICS)

    def losses(self, network: Detector, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        cells, truth = network(batch["image"])["cells"].float(), batch["truth"]
        distances_px = truth[:, :2].abs().amax(1) * CELL_PX
        positive, near = distances_px < _POSITIVE_REACH_PX, distances_px < _IGNORED_REACH_PX
        logits = cells[:, 0]
        missed = functional.softplus(-logits) * positive
        # Focal weighting: most of the background is easy.
        imagined = functional.softplus(logits) * logits.detach().sigmoid() * ~near
        errors = (cells[:, 1:] - truth).abs() * cells.new_tensor([1, 1, 2, 1.5])[:, None, None]
        weights = positive + 0.2 * (near & ~positive)
        count = positive.sum().clamp(min=1)
        return {
            "score": (missed + 2 * imagined).sum() / count,
            "place": 0.5 * (errors.sum(1) * weights).sum() / count,
        }

    def validate(self, network: Detector) -> dict[str, float]:
        image = torch.from_numpy(self.checks["image"]).to(network.head.weight.device)
        cells = torch.cat([network(part)["cells"] for part in image.split(16)]).cpu()
        truth = torch.from_numpy(self.checks["truth"])
        distances_px = truth[:, :2].abs().amax(1) * CELL_PX
        nearest = distances_px < CELL_PX / 2
        peaks = functional.max_pool2d(cells[:, 0], 3, 1, 1)
        background = cells[:, 0][distances_px > 2 * CELL_PX]
        errors = (cells[:, 1:] - truth).abs().permute(0, 2, 3, 1)[nearest].mean(0)
        return {
            "found_at_1_false_cell_in_1000": float(
                (peaks[nearest] > background.quantile(0.999)).float().mean()
            ),
            "centre_px": float(errors[:2].mean()) * CELL_PX,
            "size_share": float(errors[2]),
            "roll_deg": float(errors[3].rad2deg()),
        }


def _stage_tiles(heads: Heads, backdrops: Backdrops, count: int) -> _Tiles:
    rng = np.random.default_rng(0)
    tiles = _Tiles(np.empty((count, _TILE_PX, _TILE_PX), np.uint8), np.zeros((count, 4), "f4"))
    tiles.faces[:, :2] = 1000
    for index in trange(count, desc="tiles", leave=False, disable=None):
        kind = rng.random()
        if kind > _FACE_SHARE + 0.2:
            double = backdrops.cut(rng, 2 * _TILE_PX, log_between(rng, 0.3, 3))
        else:
            head, width_px = heads.draw(rng), log_between(rng, *_FACE_PX)
            roll_rad = rng.normal(0, 0.15) if rng.random() < 0.6 else between(rng, -0.95, 0.95)
            centre = complex(between(rng, 14, 34), between(rng, 14, 32))
            if kind < _FACE_SHARE:
                size = np.log(width_px / MIDDLE_FACE_PX)
                tiles.faces[index] = centre.real, centre.imag, size, roll_rad
            elif kind < _FACE_SHARE + 0.1:
                head = decoy(rng, head, backdrops)
            else:  # part of a face that belongs to a smaller level of the pyramid
                width_px = log_between(rng, 48, 200)
                centre += normal_point(rng, width_px / 3)
            axis = cmath.rect(2 * width_px / FACE_WIDTH_MM, roll_rad)
            view = View(2 * centre + 0.5 + 0.5j, axis, axis * normal_point(rng, 0.04))
            double, _ = stage(rng, head, view, 2 * _TILE_PX, backdrops, bust_share=0.6)
        tiles.pixels[index] = soften(rng, cv2.resize(double, (_TILE_PX,) * 2), 0.8)
    return tiles


def _mosaics(rng: np.random.Generator, tiles: _Tiles, count: int) -> Tensors:
    """Tiles side by side are each other's context, so that few cells see padding."""
    chosen = rng.integers(len(tiles.pixels), size=count * _TILES_A_SIDE**2)
    pixels, faces = tiles.pixels[chosen], tiles.faces[chosen]
    pixels[::2] = pixels[::2, :, ::-1]
    faces[::2] = faces[::2] * (-1, 1, 1, -1) + (_TILE_PX - 1, 0, 0, 0)
    # Rolling a mosaic by less than a cell moves every face against the grid.
    shift_px = rng.integers(-CELL_PX // 2, CELL_PX // 2, 2)
    cells = _TILE_PX // CELL_PX
    middles_px = (np.mgrid[:cells, :cells][::-1] + 0.5) * CELL_PX - 0.5
    truth = np.tile(faces[:, :, None, None], (1, 1, cells, cells))
    truth[:, :2] = (truth[:, :2] + shift_px[:, None, None] - middles_px) / CELL_PX
    image = _side_by_side(relight(rng, pixels)[:, None])
    return {"image": np.roll(image, tuple(shift_px), (3, 2)), "truth": _side_by_side(truth)}


def _side_by_side(tiles: Floats) -> Floats:
    _, planes, side, _ = tiles.shape
    grid = tiles.reshape(-1, _TILES_A_SIDE, _TILES_A_SIDE, planes, side, side)
    return grid.transpose(0, 3, 1, 4, 2, 5).reshape(len(grid), planes, *[_TILES_A_SIDE * side] * 2)
