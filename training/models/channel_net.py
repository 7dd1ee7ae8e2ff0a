"""The networks of Penning's thesis: AlexNet or ResNet-18 on colour or on selected DCT channels."""

from collections.abc import Mapping
from typing import Annotated, Any

import torch
from msgspec import Meta
from torch import Tensor, nn

from gazesdk.errors import InputError
from gazesdk.preprocess.channels import resolve_channels
from gazesdk.preprocess.spec import Channel, Strict
from training.models.backbones import AlexNet, ResNet18
from training.models.face_patch import face_spec
from training.settings import Size, changed

SIDE_PX = 224
# Full-range YCbCr, as JPEG has it, without the chroma planes' offset of 128.
RGB_TO_YCBCR = (
    (0.299, 0.587, 0.114),
    (-0.168736, -0.331264, 0.5),
    (0.5, -0.418688, -0.081312),
)


class ChannelSettings(Strict, frozen=True):
    """`raw_input` feeds 0..255 or bare coefficients, as the thesis does, which INT8 cannot hold."""

    channels: Annotated[tuple[Channel, ...], Meta(max_length=192)] = ()
    raw_input: bool = False
    width: Annotated[float, Meta(gt=0, le=4)] = 1.0
    hidden: Size = 4096


class Gate(nn.Module):
    """FDD7: opens each channel by a share that depends on the picture."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.keep, self.drop = nn.Linear(channels, channels), nn.Linear(channels, channels)

    def forward(self, coefficients: Tensor) -> Tensor:
        means = coefficients.mean((2, 3))
        keep, drop = self.keep(means).abs().float(), self.drop(means).abs().float()
        lead = 5 * (keep - drop) / (keep + drop).clamp(min=1e-4)
        if self.training:  # A Gumbel-softmax over two classes is a sigmoid with logistic noise.
            lead = lead + torch.rand_like(lead).logit(1e-7)
        return (1.1 * lead.sigmoid() - 0.1).relu()


class ChannelNet(nn.Module):
    offsets: Tensor
    gains: Tensor
    to_ycbcr: Tensor | None

    @classmethod
    def named(cls, name: str, changes: Mapping[str, Any]) -> "ChannelNet":
        family, capacity, encoding = name.split("-")
        settings = changed(ChannelSettings(), changes)
        if (encoding == "custom") != bool(settings.channels):
            raise InputError(
                f"a list of channels goes with {family}-{capacity}-custom, which needs one, "
                "such as `--set channels=[0,1,8]`"
            )
        return cls(family, 2 if capacity == "hc" else 1, encoding, settings)

    def __init__(
        self, family: str, capacity: int, encoding: str, settings: ChannelSettings
    ) -> None:
        super().__init__()
        self.settings = settings
        channels = None
        if encoding not in ("rgb", "ycbcr"):
            selection = "fd0" if encoding == "fdd7" else encoding
            channels = resolve_channels(settings.channels or selection)
        self.spec = face_spec(SIDE_PX, dct_channels=channels)
        offsets, gains = _input_scaling(encoding, channels, settings.raw_input)
        to_ycbcr = torch.tensor(RGB_TO_YCBCR)[..., None, None] if encoding == "ycbcr" else None
        self.register_buffer("offsets", torch.tensor(offsets).view(-1, 1, 1), persistent=False)
        self.register_buffer("gains", torch.tensor(gains).view(-1, 1, 1), persistent=False)
        self.register_buffer("to_ycbcr", to_ycbcr, persistent=False)
        planes, width, blocks = len(gains), capacity * settings.width, channels is not None
        self.gate = Gate(planes) if encoding == "fdd7" else None
        self.backbone = (
            AlexNet(planes, width, settings.hidden, blocks)
            if family == "alexnet"
            else ResNet18(planes, width, blocks)
        )
        self.angles = nn.Linear(self.backbone.features, 2)

    def forward(self, face: Tensor) -> dict[str, Tensor]:
        return {"angles_rad": self.angles_and_gates(face)[0]}

    def angles_and_gates(self, face: Tensor) -> tuple[Tensor, Tensor | None]:
        maps, gates = self.gated(face)
        return self.angles(self.backbone(maps)), gates

    def gated(self, face: Tensor) -> tuple[Tensor, Tensor | None]:
        """What the backbone sees, and each face's gates (N, 192) if the network has them."""
        maps = face.float().squeeze(1)
        if self.to_ycbcr is not None:
            maps = nn.functional.conv2d(maps, self.to_ycbcr)
        maps = (maps - self.offsets) * self.gains
        if self.gate is None:
            return maps, None
        gates = self.gate(maps)
        return maps * gates[..., None, None], gates


def _input_scaling(
    encoding: str, channels: tuple[int, ...] | None, raw: bool
) -> tuple[list[float], list[float]]:
    """What to subtract from each channel and multiply it by, for a spread near one."""
    if channels is None:
        level, gain = (0.0, 1.0) if raw else (128.0, 1 / 64)
        chroma_level = level - 128 if encoding == "ycbcr" else level
        return [level, chroma_level, chroma_level], [gain] * 3
    if raw:
        return [0.0] * len(channels), [1.0] * len(channels)
    offsets, gains = [], []
    for channel in channels:
        plane, frequency = divmod(channel, 64)
        order = frequency // 8 + frequency % 8
        offsets.append(0.0 if order else 1024.0)
        gains.append((4 if plane else 1) * (order / 64 if order else 1 / 512))
    return offsets, gains
