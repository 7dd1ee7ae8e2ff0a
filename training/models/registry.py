"""Every network by name, so that a checkpoint needs no pickled code."""

from pkgutil import resolve_name
from typing import Any

from torch import nn

from gazesdk.errors import InputError
from training.models.channel_net import ChannelNet
from training.models.haze_net import HazeNet
from training.models.names import CHANNEL_MODELS, CUSTOM_CHANNEL_MODELS, HAZE_LITE, HAZE_MODELS

_BUNDLED = {
    "default": "training.default_gaze.network:DefaultGaze",
    "detector": "training.finding.networks:Detector",
    "follower": "training.finding.networks:Follower",
}


def build_network(name: str, /, **options: Any) -> nn.Module:
    """A freshly initialised network. `options` change its settings."""
    if name in (*HAZE_MODELS, HAZE_LITE):
        return HazeNet.named(name, options)
    if name in (*CHANNEL_MODELS, *CUSTOM_CHANNEL_MODELS):
        return ChannelNet.named(name, options)
    if name not in _BUNDLED:
        raise InputError(f"no model is called {name!r}: `python -m training models` lists them")
    network: nn.Module = resolve_name(_BUNDLED[name])(**options)
    return network
