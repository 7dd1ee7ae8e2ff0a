"""Feature extractors. Each maps pictures to (N, `features`)."""

from collections.abc import Sequence
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from gazesdk.errors import InputError
from training.tensor_files import set_weights


class AlexNet(nn.Sequential):
    """The thesis's variant, with one hidden linear layer. `blocks` is for 28 x 28 DCT input."""

    def __init__(self, planes: int, width: float, hidden: int, blocks: bool) -> None:
        first, second, middle, last = (max(1, round(n * width)) for n in (96, 256, 384, 256))
        pool = nn.MaxPool2d(2 if blocks else 3, 2)
        super().__init__(
            nn.Conv2d(planes, first, 3, 1, 1) if blocks else nn.Conv2d(planes, first, 11, 4, 2),
            nn.ReLU(),
            pool,
            nn.Conv2d(first, second, 3 if blocks else 5, padding=1 if blocks else 2),
            nn.ReLU(),
            pool,
            nn.Conv2d(second, middle, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(middle, middle, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(middle, last, 3, padding=1),
            nn.ReLU(),
            pool,
            nn.Flatten(),
            nn.Linear(last * (3 if blocks else 6) ** 2, hidden),
            nn.ReLU(),
            nn.Dropout(0.5),
        )
        self.features = hidden


def _normalised_conv(planes: int, out: int, kernel: int, stride: int) -> list[nn.Module]:
    return [nn.Conv2d(planes, out, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(out)]


class BasicBlock(nn.Module):
    def __init__(self, planes: int, out: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = _normalised_conv(planes, out, 3, stride)
        self.conv2, self.bn2 = _normalised_conv(out, out, 3, 1)
        shortcut = _normalised_conv(planes, out, 1, stride) if planes != out or stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, maps: Tensor) -> Tensor:
        inner = self.bn1(self.conv1(maps)).relu()
        return (self.bn2(self.conv2(inner)) + self.downsample(maps)).relu()


class ResNet18(nn.Module):
    """Named as torchvision and timm name it, so that their ImageNet weights load.

    With `blocks`, for DCT input, only the pooling has a stride.
    """

    def __init__(self, planes: int, width: float, blocks: bool = False) -> None:
        super().__init__()
        base, stride = max(1, round(64 * width)), 1 if blocks else 2
        self.conv1, self.bn1 = _normalised_conv(planes, base, 2 if blocks else 7, stride)
        self.maxpool = nn.MaxPool2d(3, 2, 1)
        planes = base
        for stage in range(4):
            out = base << stage
            pair = BasicBlock(planes, out, stride if stage else 1), BasicBlock(out, out, 1)
            self.add_module(f"layer{stage + 1}", nn.Sequential(*pair))
            planes = out
        self.features = planes

    def forward(self, pictures: Tensor) -> Tensor:
        conv, norm, *rest = self.children()
        maps: Tensor = norm(conv(pictures)).relu()
        for stage in rest:
            maps = stage(maps)
        return maps.mean((2, 3))


class Tower(nn.Sequential):
    """A few convolutions that end in a linear layer, not a mean, and so keep where things are."""

    def __init__(self, planes: int, size_px: tuple[int, int], widths: Sequence[int]) -> None:
        *stages, features = widths
        height, width = size_px
        layers: list[nn.Module] = []
        for out in stages:
            stride = 1 if out == planes else 2
            layers += [*_normalised_conv(planes, out, 3, stride), nn.ReLU()]
            planes, height, width = out, -(-height // stride), -(-width // stride)
        super().__init__(*layers, nn.Flatten(), nn.Linear(planes * height * width, features))
        self.features = features


def load_imagenet(network: nn.Module, path: Path) -> None:
    """Start each ResNet-18 in `network` from ImageNet weights. A stem for DCT input stays new."""
    backbones = [module for module in network.modules() if isinstance(module, ResNet18)]
    if not backbones:
        raise InputError("ImageNet weights are for ResNet-18 backbones, and this model has none")
    try:
        weights = {k: v for k, v in load_file(path).items() if not k.startswith("fc.")}
    except (OSError, SafetensorError) as error:
        raise InputError(f"cannot read {path}: {error}; expected a safetensors file") from error
    for backbone in backbones:
        own = backbone.state_dict()
        stem = [name for name in own if name.startswith(("conv1.", "bn1."))]
        kept = {} if own["conv1.weight"].shape[1:] == (3, 7, 7) else {n: own[n] for n in stem}
        set_weights(backbone, weights | kept, path)
