"""What one training of a paper's model is given, and what it leaves."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from training.checkpoint import CheckpointInfo, load_weights, save_checkpoint
from training.datasets.gaze_set import GazeSet
from training.hardware import process_rank
from training.models.backbones import load_imagenet
from training.models.face_patch import seen_through
from training.models.registry import build_network
from training.recipes.feed import Feed

_EXAMPLES, _EXAMPLE_BYTES = 192, 24_000_000


@dataclass(frozen=True)
class Run:
    """`shared` lets the runs of a comparison use one folder, and so share their equal phases."""

    folder: Path
    seed: int = 0
    workers: int = 0
    start_from: Path | None = None
    imagenet: Path | None = None
    shared: bool = False

    def new_network(self, name: str, options: dict[str, Any], data: GazeSet | None) -> Any:
        """It takes the data's virtual camera, which its checkpoint and bundle then carry."""
        torch.manual_seed(self.seed)
        network: Any = build_network(name, **options)
        if data is not None:
            network.spec = seen_through(network.spec, data.camera)
        if self.imagenet:
            load_imagenet(network, self.imagenet)
        if self.start_from:
            load_weights(network, self.start_from)
        return network

    def phase(self, name: str, *settings: object) -> tuple[Path, str]:
        """A phase's folder, and the identity that keeps another run from resuming it."""
        starts = [path and path.name for path in (self.start_from, self.imagenet)]
        identity = repr((self.seed, *starts, *settings))
        suffix = f"-{zlib.crc32(identity.encode()):08x}" if self.shared else ""
        return self.folder / f"{name}{suffix}", identity


class Trained(NamedTuple):
    network: nn.Module
    training: Feed
    figures: dict[str, float]  # `error_deg` is on people whom it has not seen


def save_trained(
    path: Path, trained: Trained, name: str, options: dict[str, Any], data: str, licence: str
) -> None:
    """Some training inputs go into the file: export calibrates INT8 and checks parity on them."""
    if process_rank():
        return
    rng, feed = np.random.default_rng(0), trained.training
    indices = rng.permutation(feed.indices)[:_EXAMPLES]
    face_bytes = sum(array.nbytes for array in feed.make(indices[:1], rng).inputs.values())
    info = CheckpointInfo(
        name=name,
        role="gaze",
        licence=licence,
        training_data=data,
        examples=feed.make(indices[: _EXAMPLE_BYTES // face_bytes], rng).inputs,
        validation_error_deg=trained.figures["error_deg"],
        options=options,
    )
    save_checkpoint(path, trained.network, info)
