"""Angular error, PSNR and SSIM."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gazesdk.arrays import Floats
from gazesdk.geometry.directions import separation_deg, to_directions
from training.hardware import to_device
from training.models.channel_net import RGB_TO_YCBCR
from training.recipes.feed import Batch

_SSIM_WINDOW_PX, _SSIM_SIGMA_PX = 11, 1.5


def on_device_of(network: nn.Module, batch: Any) -> Any:
    return to_device(batch, next(network.parameters()).device)


def errors_deg(answers_rad: Tensor, truth_rad: Floats) -> Floats:
    return separation_deg(to_directions(answers_rad.cpu().numpy()), to_directions(truth_rad))


@torch.no_grad()
def mean_error_deg(network: nn.Module, batches: Iterable[Batch]) -> float:
    errors = [
        errors_deg(network(*on_device_of(network, inputs).values())["angles_rad"], angles_rad)
        for inputs, angles_rad, _ in batches
    ]
    return float(np.concatenate(errors).mean())


def psnr_db(pictures: Tensor, truth: Tensor, border_px: int) -> Tensor:
    """Of each picture (N, C, H, W from 0 to 1), over all colours and without its border."""
    inside = slice(border_px, -border_px or None)
    squares = (pictures - truth)[..., inside, inside].square().mean((1, 2, 3))
    return -10 * squares.clamp(min=1e-10).log10()


def ssim(pictures: Tensor, truth: Tensor) -> Tensor:
    """Of each picture's luma, with the Gaussian window of Wang et al. 2004."""
    luma = pictures.new_tensor(RGB_TO_YCBCR[0] if pictures.shape[1] == 3 else (1.0,))
    x, y = ((rgb * luma[:, None, None]).sum(1) for rgb in (pictures, truth))
    offsets_px = torch.arange(_SSIM_WINDOW_PX, device=x.device) - _SSIM_WINDOW_PX // 2
    window = (-0.5 * (offsets_px / _SSIM_SIGMA_PX) ** 2).softmax(0)
    moments = torch.stack([x, y, x * x + y * y, x * y])
    for axis in (2, 3):
        moments = moments.unfold(axis, _SSIM_WINDOW_PX, 1) @ window
    mean_x, mean_y, squares, products = moments
    mean_squares, mean_product = mean_x**2 + mean_y**2, mean_x * mean_y
    brightness = (2 * mean_product + 0.01**2) / (mean_squares + 0.01**2)
    structure = (2 * (products - mean_product) + 0.03**2) / (squares - mean_squares + 0.03**2)
    return (brightness * structure).mean((1, 2))
