"""The network, and the input that it asks for."""

import math

import torch
from torch import Tensor, nn

from gazesdk.preprocess.spec import GazeSpec, Normalisation, Patch, View

_DISTANCE_MM = 600
_FLAT_PATCH_LEVELS = 2.0  # keeps a blank patch from being amplified without limit


def _patch(
    name: str, size_px: tuple[int, int], px_per_mm: float, drop_mm: float, order: int
) -> Patch:
    """A patch at each eye, the right one mirrored, with the luma frequencies u + v <= `order`."""
    channels = tuple(8 * v + u for v in range(8) for u in range(8) if u + v <= order)
    views = View("left_eye", (0, drop_mm)), View("right_eye", (0, drop_mm), mirrored=True)
    return Patch(name, *size_px, px_per_mm * _DISTANCE_MM, "grey", views, channels)


SPEC = GazeSpec(
    Normalisation(centre_mm=(0, 0, 0), distance_mm=_DISTANCE_MM),
    (_patch("eyes", (64, 48), 1.45, -2, 4), _patch("halves", (56, 80), 0.52, 22, 4)),
)


class _Convolution(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        )


class _Stage(nn.Module):
    def __init__(self, inputs: int, width: int, depth: int, stride: int) -> None:
        super().__init__()
        self.first = _Convolution(inputs, width, stride)
        self.others = nn.ModuleList(_Convolution(width, width) for _ in range(depth - 1))

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.first(maps).relu_()
        for convolution in self.others:
            maps = (maps + convolution(maps)).relu_()
        return maps


class _Tower(nn.Module):
    """From one patch's raw coefficients to a vector for each view."""

    gains: Tensor
    is_dc: Tensor

    def __init__(self, patch: Patch, stages: list[tuple[int, int]], features: int) -> None:
        super().__init__()
        channels = torch.tensor(patch.dct_channels).view(-1, 1, 1)
        # Natural pictures lose energy with frequency; this evens the channels out.
        self.register_buffer("gains", (1 + channels // 8 + channels % 8) ** 0.8 / 8, False)
        self.register_buffer("is_dc", (channels == 0).float(), False)
        _, inputs, height, width = patch.input_shape
        self.stages = nn.Sequential()
        for index, (outputs, depth) in enumerate(stages):
            stride = 2 if index else 1
            self.stages.append(_Stage(inputs, outputs, depth, stride))
            inputs, height, width = outputs, -(-height // stride), -(-width // stride)
        self.summary = nn.Sequential(
            nn.Flatten(),
            nn.Linear(inputs * height * width, features, bias=False),
            nn.BatchNorm1d(features),
            nn.ReLU(),
        )

    def forward(self, coefficients: Tensor) -> Tensor:
        maps = coefficients.flatten(0, 1)
        maps = (maps - maps[:, :1].mean((2, 3), keepdim=True) * self.is_dc) * self.gains
        # The mean deviation, unlike the variance, fits float16 and shrugs off a glint.
        maps = maps / (maps.abs().mean((1, 2, 3), keepdim=True) + _FLAT_PATCH_LEVELS / 8)
        features: Tensor = self.summary(self.stages(maps))
        return features


class DefaultGaze(nn.Module):
    """The head sees the two sides in both orders, so a mirrored face gets the mirrored answer."""

    spec = SPEC
    mirror: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.eye = _Tower(SPEC.patches[0], [(80, 3), (128, 3)], 160)
        self.halves = _Tower(SPEC.patches[1], [(48, 2), (80, 2), (96, 1)], 96)
        self.head = nn.Sequential(
            nn.Linear(512, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 6)
        )
        self.register_buffer("mirror", torch.tensor([1.0, -1, 1, 1, 1, 1]), False)

    @torch.no_grad()
    def scale_uncertainty(self, factor: float) -> None:
        self.head[-1].get_parameter("bias")[2] += math.log(factor)

    @torch.no_grad()
    def shift_pitch(self, by_rad: float) -> None:
        self.head[-1].get_parameter("bias")[0] += 2 * by_rad

    def forward(self, eyes: Tensor, halves: Tensor) -> dict[str, Tensor]:
        sides = torch.cat([self.eye(eyes), self.halves(halves)], 1).view(-1, 512)
        left, right = sides.chunk(2, 1)
        orders = self.head(torch.cat([left, right, right, left], 1).view(-1, 512)).view(-1, 12)
        answer = (orders[:, :6] + orders[:, 6:] * self.mirror).float() / 2
        return {
            "angles_rad": answer[:, :2] / 2,
            "uncertainty_rad": (answer[:, 2] - 2).exp(),
            "eye_state": answer[:, 3:].softmax(1),
        }
