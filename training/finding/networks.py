"""The two networks. Each `forward` is exactly the exported graph."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gazesdk.face.follower import CROP_PX
from gazesdk.face.sightings import as_complex, as_points, face_centres
from gazesdk.geometry.head_model import LANDMARKS_MM

_HALF_PX = 40
_SIDE_OUTPUTS = 11
_FACE_ON_MM = as_complex(LANDMARKS_MM[:, :2])
CENTRED_LANDMARKS_MM = _FACE_ON_MM - face_centres(_FACE_ON_MM)


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    padding = (kernel - stride + 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _dense(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU(inplace=True)
    )


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = _convolution(channels, channels)[:2]

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.branch(features), inplace=True)


class Detector(nn.Module):
    """For each cell: a logit, the offset in cells, the logarithm of the size, and the roll."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _convolution(1, 32, kernel=6, stride=4),
            _convolution(32, 32, stride=2),
            _Residual(32),
            _Residual(32),
            _convolution(32, 64, kernel=1),
        )
        self.head = nn.Conv2d(64, 5, 1)
        with torch.no_grad():
            self.head.weight.mul_(0.1)
            self.head.get_parameter("bias").copy_(torch.tensor([-3.0, 0, 0, 0, 0]))

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        # A root gives a dark face nearly the contrast of a bright one, and is cheaper than a log.
        return {"cells": self.head(self.body(torch.sqrt(image.float()) * 0.2 - 2))}


class Follower(nn.Module):
    """Reads the two halves of a crop with the same weights, so that it commutes with a mirror."""

    mixing: Tensor
    face_on: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.half_face = nn.Sequential(
            _convolution(1, 32, kernel=6, stride=4),
            _Residual(32),
            _convolution(32, 48, stride=2),
            _Residual(48),
            _Residual(48),
            _convolution(48, 96, stride=2),
            nn.Flatten(),
            _dense(96 * 4 * 3, 128),
        )
        self.both_halves = _dense(256, 192)
        self.head = nn.Linear(192, _SIDE_OUTPUTS)
        with torch.no_grad():
            self.head.weight.mul_(0.1)
            self.head.bias.zero_()
        face_on = np.r_[as_points(CENTRED_LANDMARKS_MM).ravel(), np.zeros(5)]
        self.register_buffer("mixing", _mixing(), persistent=False)
        self.register_buffer("face_on", torch.tensor(face_on).float(), persistent=False)

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        geometry, logits = self.read(crops)
        return {"scores": logits.sigmoid(), "geometry": geometry}

    def read(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """`geometry` as `cpp_ext/faces.h` describes it, and the scores' logits."""
        light = torch.sqrt(crops.float() * 0.01 + 0.04)
        halves = torch.cat([light[..., :_HALF_PX], light[..., -_HALF_PX:].flip(3)], 1)
        halves = functional.instance_norm(halves, eps=1e-4).reshape(-1, 1, CROP_PX, _HALF_PX)
        own = self.half_face(halves).reshape(-1, 2, 128)
        pairs = torch.cat([own, own.flip(1)], 2).reshape(-1, 256)
        hidden = self.both_halves(pairs)
        with torch.autocast(crops.device.type, enabled=False):  # bfloat16 would round landmarks
            sides = self.head(hidden.float()).reshape(-1, 2 * _SIDE_OUTPUTS)
            answers = sides @ self.mixing + self.face_on
        return answers[:, :14].reshape(-1, 7, 2), answers[:, 14]


def _mixing() -> Tensor:
    """From what each half says in its own mirrored frame to the whole face's 15 numbers."""
    mixing = torch.zeros(2, _SIDE_OUTPUTS, 15)
    for side, sign in enumerate((1, -1)):
        eye, mouth = 2 * side, 6 + 2 * side
        columns = [eye, eye + 1, mouth, mouth + 1, 4, 5, 10, 11, 12, 13, 14]
        gains = [8 * sign, 8, 8 * sign, 8, 6 * sign, 6, 0.2 * sign, 0.1, 0.05, 0.07 * sign, 1]
        mixing[side, range(_SIDE_OUTPUTS), columns] = torch.tensor(gains)
    return mixing.flatten(0, 1)
