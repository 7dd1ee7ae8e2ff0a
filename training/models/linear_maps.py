"""HAZE-Net's fixed picture operations as matrix products, which every runtime can run."""

import numpy as np
import torch
from torch import Tensor, nn

from gazesdk.arrays import Floats


def dct_basis(size: int) -> Floats:
    """The orthonormal DCT-II: a row for each frequency."""
    frequencies, positions = np.ogrid[:size, :size]
    basis = np.cos(np.pi * frequencies * (positions + 0.5) / size) * np.sqrt(2 / size)
    basis[0] /= np.sqrt(2)
    return basis


def _constant(module: nn.Module, name: str, values: Floats) -> None:
    tensor = torch.tensor(np.ascontiguousarray(values), dtype=torch.float32)
    module.register_buffer(name, tensor, persistent=False)


class HighPass(nn.Module):
    """The HF extractor: removes the coefficients with row + column < 2 lambda height.

    Subtracting the low band needs only the first rows of each basis.
    """

    rows: Tensor
    columns: Tensor
    low_band: Tensor

    def __init__(self, height: int, width: int, mask_lambda: float) -> None:
        super().__init__()
        limit = round(2 * mask_lambda * height, 6)
        count = max(1, int(np.ceil(limit)))
        rows, columns = dct_basis(height)[:count], dct_basis(width)[:count]
        _constant(self, "rows", rows)
        _constant(self, "columns", columns)
        _constant(self, "low_band", np.add.outer(range(len(rows)), range(len(columns))) < limit)

    def forward(self, maps: Tensor) -> Tensor:
        # A small difference of large numbers, which 16 bits would drown.
        with torch.autocast("cuda" if maps.is_cuda else "cpu", enabled=False):
            maps = maps.float()
            low = self.rows @ (maps @ self.columns.T) * self.low_band
            return maps - self.rows.T @ low @ self.columns


class Bicubic(nn.Module):
    """Enlarges square maps as `interpolate(mode="bicubic")` does."""

    weights: Tensor

    def __init__(self, side_px: int, scale: int) -> None:
        super().__init__()
        impulses = torch.eye(side_px, device="cpu")[None, None]
        weights = nn.functional.interpolate(impulses, (side_px * scale, side_px), mode="bicubic")
        _constant(self, "weights", weights[0, 0].numpy())

    def forward(self, maps: Tensor) -> Tensor:
        return self.weights @ (maps @ self.weights.T)


def crop(maps: Tensor, centres: Tensor, size_px: tuple[int, int]) -> Tensor:
    """Windows of (height, width) around `centres` (N, 2: x, y from -1 to 1), moved inside.

    They lie between pixels too, so that the gaze does not jump as a landmark drifts.
    """

    def weights(centre: Tensor, window_px: int, side_px: int) -> Tensor:
        start_px = ((centre + 1) * (side_px / 2) - window_px / 2).clamp(0, side_px - window_px)
        steps_px = torch.arange(side_px, dtype=torch.float32, device=maps.device)
        offsets_px = steps_px[:window_px, None] - steps_px
        return (1 - (start_px[:, None, None, None] + offsets_px).abs()).relu()

    rows = weights(centres[:, 1], size_px[0], maps.shape[2])
    columns = weights(centres[:, 0], size_px[1], maps.shape[3])
    return rows @ maps @ columns.transpose(2, 3)
