"""The names of the papers' models. Light to import, so that the command line starts quickly."""

from itertools import product

_BACKBONES = ("alexnet-lc", "alexnet-hc", "resnet18-lc", "resnet18-hc")
_ENCODINGS = ("rgb", "ycbcr", *(f"fd{number}" for number in range(7)), "fdd7")

CHANNEL_MODELS = tuple(map("-".join, product(_BACKBONES, _ENCODINGS)))
CUSTOM_CHANNEL_MODELS = tuple(f"{backbone}-custom" for backbone in _BACKBONES)
HAZE_MODELS = ("haze-2x", "haze-3x", "haze-4x")
HAZE_LITE = "haze-lite"
PAPER_MODELS = (*HAZE_MODELS, *CHANNEL_MODELS)
TRAINABLE_ON_DATA = (HAZE_LITE, *PAPER_MODELS, *CUSTOM_CHANNEL_MODELS)
