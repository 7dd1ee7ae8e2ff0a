"""HAZE-Net's gaze module (section 3.2 of the paper)."""

import torch
from torch import Tensor, nn

from training.models.backbones import ResNet18, Tower
from training.models.haze_settings import HazeSettings
from training.models.linear_maps import HighPass, crop

_EYE_SHARE = (36 / 112, 60 / 112)  # of the face's side: height, width
_GUIDES = 2 + 5 * 2  # head angles and landmarks


class GlobalLocalGaze(nn.Module):
    """A backbone each for both eyes, their high-passed (local) maps and the face's (global) one."""

    def __init__(self, settings: HazeSettings) -> None:
        super().__init__()
        side_px = settings.enlarged_px
        self.eye_px = round(side_px * _EYE_SHARE[0]), round(side_px * _EYE_SHARE[1])
        self.views: list[str] = []
        self.branches = nn.ModuleList()
        features = 0
        for branch in settings.branches:
            of_face = branch in ("global_map", "face")
            size_px = (side_px, side_px) if of_face else self.eye_px
            for view in ("face",) if of_face else ("left", "right"):
                backbone = (
                    ResNet18(settings.planes, settings.backbone_width)
                    if settings.towers is None
                    else Tower(settings.planes, size_px, settings.towers[of_face])
                )
                filters = [HighPass(*size_px, settings.mask_lambda)] if "map" in branch else []
                self.branches.append(nn.Sequential(*filters, backbone))
                self.views.append(view)
                features += backbone.features
        first, second = settings.head_widths
        self.merge = nn.Sequential(*_dense(features, first))
        self.head = nn.Sequential(*_dense(first + _GUIDES, second), nn.Linear(second, 2))

    def forward(self, faces: Tensor, head_rad: Tensor, landmarks: Tensor) -> Tensor:
        pictures = {"face": faces}
        if "left" in self.views:
            pictures["left"] = crop(faces, landmarks[:, 0], self.eye_px)
            pictures["right"] = crop(faces, landmarks[:, 1], self.eye_px)
        features = [
            branch(pictures[view]) for branch, view in zip(self.branches, self.views, strict=True)
        ]
        merged = self.merge(torch.cat(features, 1))
        angles_rad: Tensor = self.head(torch.cat([merged, head_rad, landmarks.flatten(1)], 1))
        return angles_rad


def _dense(features: int, out: int) -> list[nn.Module]:
    linear = nn.Linear(features, out)
    nn.init.kaiming_uniform_(linear.weight, nonlinearity="relu")
    nn.init.zeros_(linear.bias)
    return [linear, nn.BatchNorm1d(out, eps=1e-3), nn.ReLU()]
