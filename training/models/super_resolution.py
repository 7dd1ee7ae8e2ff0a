"""HAZE-Net's super-resolution module (section 3.1 of the paper)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from training.models.haze_settings import HazeSettings
from training.models.linear_maps import Bicubic, HighPass


def _conv(planes: int, out: int, bias: bool = True) -> nn.Conv2d:
    return nn.Conv2d(planes, out, 3, padding=1, bias=bias)


class RCAB(nn.Module):
    """Residual channel attention block."""

    def __init__(self, planes: int) -> None:
        super().__init__()
        narrow = max(2, planes // 16)
        self.body = nn.Sequential(_conv(planes, planes), nn.ReLU(), _conv(planes, planes))
        self.attention = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(planes, narrow, 1),
            nn.ReLU(),
            nn.Conv2d(narrow, planes, 1),
            nn.Sigmoid(),
        )

    def forward(self, maps: Tensor) -> Tensor:
        residual = self.body(maps)
        return maps + residual * self.attention(residual)


class HFAB(nn.Module):
    """High-frequency attention block. Table 4's variant keeps both chains and drops the filter."""

    def __init__(self, planes: int, side_px: int, settings: HazeSettings) -> None:
        super().__init__()
        self.main = nn.Sequential(*(RCAB(planes) for _ in range(settings.main_rcabs)))
        self.high = nn.Sequential(
            HighPass(side_px, side_px, settings.mask_lambda)
            if settings.sr_high_pass
            else nn.Identity(),
            *(RCAB(planes) for _ in range(settings.high_rcabs)),
        )

    def forward(self, maps: Tensor) -> Tensor:
        return self.main(maps) + self.high(maps)


class SuperResolution(nn.Module):
    """Bicubic enlargement, down blocks, and on the way back up HFABs, a shuffle and a skip."""

    def __init__(self, settings: HazeSettings) -> None:
        super().__init__()
        widths = settings.sr_widths
        levels = len(widths) - 1
        factor = settings.scale if levels == 1 else 2
        self.global_skip = settings.global_skip
        self.bicubic = Bicubic(settings.input_px, settings.scale)
        self.head = _conv(settings.planes, widths[0])
        self.down = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(planes, planes, 2 * factor - 1, factor, factor // 2, bias=False),
                nn.LeakyReLU(0.2),
                _conv(planes, out, bias=False),
            )
            for planes, out in pairwise(widths)
        )
        self.up = nn.ModuleList()
        planes, side_px = widths[-1], settings.input_px
        for skip_planes in reversed(widths[:-1]):
            self.up.append(
                nn.Sequential(
                    *(HFAB(planes, side_px, settings) for _ in range(settings.hfabs)),
                    _conv(planes, planes * factor**2),
                    nn.PixelShuffle(factor),
                    nn.Conv2d(planes, skip_planes, 1),
                )
            )
            planes, side_px = 2 * skip_planes, side_px * factor
        self.tail = _conv(planes, settings.planes)

    def forward(self, small: Tensor) -> Tensor:
        enlarged = self.bicubic(small)
        skips = [self.head(enlarged)]
        for down in self.down:
            skips.append(down(skips[-1]))
        maps = skips.pop()
        for up in self.up:
            maps = torch.cat([up(maps), skips.pop()], 1)
        return self.tail(maps) + enlarged if self.global_skip else self.tail(maps)
