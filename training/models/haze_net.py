"""HAZE-Net (Yun et al. 2022): super-resolve a small face, then estimate its gaze."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from training.models.face_patch import face_spec
from training.models.global_local import GlobalLocalGaze
from training.models.haze_settings import NAMED, HazeSettings
from training.models.linear_maps import Bicubic
from training.models.super_resolution import SuperResolution
from training.settings import changed

_MEAN_RGB = (0.4488, 0.4371, 0.4040)
_MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]
_SPREAD = 0.25
_LEAST_SPREAD = 0.02


class Levels(NamedTuple):
    """Both modules work on pixels (0..1) less `mean`, over `spread`."""

    mean: Tensor
    spread: Tensor | float

    def centred(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean) / self.spread


def to_unit_pixels(face: Tensor) -> Tensor:
    """A graph's uint8 (N, 1, C, H, W) to (N, C, H, W) from 0 to 1."""
    return face.float().squeeze(1) / 255


class HazeNet(nn.Module):
    mean: Tensor
    mirror: Tensor

    @classmethod
    def named(cls, name: str, changes: Mapping[str, Any]) -> "HazeNet":
        return cls(changed(NAMED[name], changes))

    def __init__(self, settings: HazeSettings) -> None:
        super().__init__()
        self.settings = settings
        self.spec = face_spec(settings.input_px, guided=True, colour=settings.colour)
        mean = torch.tensor(_MEAN_RGB if settings.planes == 3 else _MEAN_RGB[1:2])
        self.register_buffer("mean", mean.view(-1, 1, 1), persistent=False)
        self.register_buffer("mirror", torch.tensor([1.0, -1.0]), persistent=False)
        self.enlarger: nn.Module = nn.Identity()
        if settings.enlarger == "learned":
            self.enlarger = SuperResolution(settings)
        elif settings.enlarger == "bicubic":
            self.enlarger = Bicubic(settings.input_px, settings.scale)
        self.gaze = GlobalLocalGaze(settings)

    def forward(self, face: Tensor, head_rad: Tensor, landmarks: Tensor) -> dict[str, Tensor]:
        small = to_unit_pixels(face)
        if both_ways := self.settings.mirror_average:
            small = torch.cat([small, small.flip(3)])
            head_rad = torch.cat([head_rad, head_rad * self.mirror])
            landmarks = torch.cat([landmarks, landmarks[:, _MIRRORED_LANDMARKS] * -self.mirror])
        levels = self.levels(small)
        angles_rad = self.look(self.enlarge(small, levels), levels, head_rad, landmarks)
        if both_ways:
            plain, mirrored = angles_rad.reshape(2, -1, 2)
            angles_rad = (plain + mirrored * self.mirror) / 2
        return {"angles_rad": angles_rad}

    def levels(self, small: Tensor) -> Levels:
        if not self.settings.standardise:
            return Levels(self.mean, _SPREAD)
        # The middle only: the corners show the scene behind the head.
        margin_px = self.settings.input_px // 5
        middle = small[..., margin_px:-margin_px, margin_px:-margin_px]
        mean = middle.mean((1, 2, 3), keepdim=True)
        deviation = (middle - mean).abs().mean((1, 2, 3), keepdim=True)
        return Levels(mean, 2 * deviation + _LEAST_SPREAD)

    def enlarge(self, small: Tensor, levels: Levels) -> Tensor:
        """Neither clipped nor rounded, so that a loss on it always has a gradient."""
        enlarged: Tensor = self.enlarger(levels.centred(small))
        return enlarged.float() * levels.spread + levels.mean

    def look(self, pixels: Tensor, levels: Levels, head_rad: Tensor, landmarks: Tensor) -> Tensor:
        angles_rad: Tensor = self.gaze(levels.centred(pixels.clamp(0, 1)), head_rad, landmarks)
        return angles_rad
