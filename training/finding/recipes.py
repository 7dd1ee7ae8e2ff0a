"""`python -m training train detector` and `follower`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import click
import numpy as np
import torch
from torch import nn

from gazesdk.arrays import Tensors
from training.assets.folder import LICENCE, assets_option
from training.checkpoint import CheckpointInfo, load_checkpoint, save_checkpoint
from training.finding.backdrops import Backdrops
from training.finding.detector_task import DetectorTask
from training.finding.false_alarms import mine
from training.finding.follower_task import FollowerTask, make_batch
from training.finding.heads import Heads
from training.finding.networks import Detector, Follower
from training.loop import Schedule, Task, fit

_TRAINING_DATA = (
    "FairFace (CC BY 4.0), model-labelled by MediaPipe and YuNet; renders of ICT-FaceKit (MIT); "
    "scenes from Open Images and COCO (CC BY)"
)
_RENDER_SHARE = 0.25
_HELD_OUT_RENDERS = 1000
_HELD_OUT_FALSE_ALARMS = 4000
_CHECKPOINT = click.Path(dir_okay=False, exists=True, path_type=Path)


def _recipe(steps: int) -> Callable[[Callable[..., None]], click.Command]:
    folder = click.Path(file_okay=False, path_type=Path)
    options = [
        assets_option,
        click.option("--output", type=folder, help="The run's folder.  [default: runs/NAME]"),
        click.option("--steps", type=click.IntRange(1), default=steps),
        click.option("--renders", type=click.IntRange(0), default=40_000, help="How many to use."),
        click.option("--start-from", type=_CHECKPOINT, help="A checkpoint to go on from."),
        click.option("--seed", default=0),
    ]

    def decorate(function: Callable[..., None]) -> click.Command:
        for option in reversed(options):
            function = option(function)
        return click.command()(function)

    return decorate


@_recipe(steps=20_000)
@click.option("--tiles", type=click.IntRange(16), default=300_000, help="Pictures to stage.")
def detector(assets: Path, renders: int, tiles: int, **run: Any) -> None:
    """Train the network that proposes faces."""
    task = DetectorTask(*_sources(assets, renders), tiles)
    _train("detector", Detector, task, {"image": task.checks["image"][:16]}, **run)


@_recipe(steps=20_000)
@click.option(
    "--detector",
    "detector_path",
    type=_CHECKPOINT,
    default="runs/detector/detector.safetensors",
    help="The detector whose false alarms the follower learns to reject.",
)
@click.option("--false-alarms", type=click.IntRange(1), default=100_000, help="Crops to mine.")
@click.option("--collages", type=click.FloatRange(0, 1), default=0.0, help="Their share in mining.")
def follower(
    assets: Path, renders: int, detector_path: Path, false_alarms: int, collages: float, **run: Any
) -> None:
    """Train the network that verifies a face and reads its landmarks and pose."""
    sources, held_out = _sources(assets, renders)
    proposer = load_checkpoint(detector_path)[0]
    earlier = load_checkpoint(run["start_from"])[0] if run["start_from"] else None
    mined = mine(*sources, proposer, earlier, false_alarms, collages)
    checks = mine(*held_out, proposer, earlier, min(false_alarms, _HELD_OUT_FALSE_ALARMS), 0)
    task = FollowerTask((*sources, mined), (*held_out, checks))
    rng = np.random.default_rng(0)
    crops = np.concatenate([make_batch(rng, *held_out, checks)["crops"] for _ in range(3)])
    _train("follower", Follower, task, {"crops": rng.permutation(crops)}, **run)


def _sources(assets: Path, renders: int) -> tuple[tuple[Heads, Backdrops], tuple[Heads, Backdrops]]:
    """What to train on, and what is held out."""
    checks = min(renders, _HELD_OUT_RENDERS)
    return (
        (Heads(assets, False, renders, _RENDER_SHARE), Backdrops(assets, held_out=False)),
        (Heads(assets, True, checks, _RENDER_SHARE), Backdrops(assets, held_out=True)),
    )


def _train(
    role: Literal["detector", "follower"],
    build: Callable[[], nn.Module],
    task: Task,
    examples: Tensors,
    *,
    output: Path | None,
    steps: int,
    start_from: Path | None,
    seed: int,
) -> None:
    output = output or Path("runs") / role
    schedule = Schedule(
        steps=steps,
        seed=seed,
        rate=0.003,
        muon_rate=0.01,
        weight_decay=0.02,
        warmup_steps=50,
        decay_fraction=0.8,
        validate_every=max(steps // 8, 1),
        save_every=500,
        start_from=str(start_from) if start_from else None,
    )
    torch.manual_seed(seed)
    network = build()
    fit(network, task, schedule, output)
    info = CheckpointInfo(
        name=role, role=role, licence=LICENCE, training_data=_TRAINING_DATA, examples=examples
    )
    path = output / f"{role}.safetensors"
    save_checkpoint(path, network, info)
    click.echo(f"Next: python -m export.onnx {path}")
