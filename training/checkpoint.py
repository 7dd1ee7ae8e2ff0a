"""A trained network with everything that export needs to know about it."""

import shlex
import sys
from pathlib import Path
from typing import Any, Literal

import numpy as np
from msgspec import field
from msgspec.structs import replace
from torch import nn

from gazesdk.errors import InputError
from gazesdk.preprocess.spec import GazeSpec, Strict
from training.models.registry import build_network
from training.tensor_files import read_tensors, set_weights, write_tensors


def running_command() -> str:
    """This run's command line. It is published with the weights, so paths lose their folders."""
    words = ["=".join(Path(part).name for part in word.split("=")) for word in sys.argv[1:]]
    return shlex.join(["python", "-m", "training", *words])


class CheckpointInfo(Strict, frozen=True, kw_only=True):
    """`name` and `options` rebuild the network through the registry.

    `examples` are real inputs as NumPy arrays, named and ordered as the graph's, a row a sample.
    """

    name: str
    role: Literal["detector", "follower", "gaze"]
    licence: str
    training_data: str
    examples: dict[str, Any]
    spec: GazeSpec | None = None
    validation_error_deg: float | None = None
    command: str = field(default_factory=running_command)
    options: dict[str, Any] = field(default_factory=dict)


def save_checkpoint(path: Path | str, network: nn.Module, info: CheckpointInfo) -> None:
    error_deg = info.validation_error_deg
    header = replace(
        info,
        examples=dict.fromkeys(info.examples),
        spec=info.spec or getattr(network, "spec", None),
        validation_error_deg=None if error_deg is None else float(error_deg),
    )
    examples = {name: np.ascontiguousarray(rows) for name, rows in info.examples.items()}
    write_tensors(Path(path), header, {"network": network.state_dict(), "examples": examples})


def load_checkpoint(path: Path | str) -> tuple[nn.Module, CheckpointInfo]:
    """The network, on the CPU and in evaluation mode."""
    info, groups = read_tensors(Path(path), CheckpointInfo)
    network = build_network(info.name, **info.options)
    set_weights(network, groups["network"], Path(path))
    if info.spec is not None:
        network.spec = info.spec  # type: ignore[assignment]
    examples = {name: groups["examples"][name].numpy() for name in info.examples}
    return network.eval(), replace(info, examples=examples)


def load_weights(network: nn.Module, path: Path | str) -> None:
    """Fill `network` from a checkpoint, or from the resume state of a run."""
    set_weights(network, read_tensors(Path(path), object)[1]["network"], Path(path))


def load_gaze_checkpoint(path: Path) -> tuple[nn.Module, CheckpointInfo, GazeSpec]:
    network, info = load_checkpoint(path)
    if info.spec is None:
        raise InputError(f"{path} holds a {info.role}; expected a gaze network")
    return network, info, info.spec
