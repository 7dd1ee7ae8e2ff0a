"""`python -m training train default`: renders first, then renders and re-posed photographs."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import cv2
import numpy as np
import torch

from gazesdk.preprocess.encode import encode
from training import options
from training.assets.folder import (
    GAZE_TRAINING_DATA,
    HELD_OUT_RENDERS,
    LICENCE,
    RENDERS,
    assets_option,
)
from training.assets.portraits import Portraits
from training.assets.yunet import kept_labels
from training.checkpoint import CheckpointInfo, save_checkpoint
from training.default_gaze.network import SPEC, DefaultGaze
from training.default_gaze.photo_labels import label_portraits
from training.default_gaze.task import GazeTask
from training.loop import Schedule, fit
from training.synthetic.face_set import FaceSet, write_faces
from training.synthetic.reposed_photos import reposed_photos

_EXAMPLES = 256
_PITCH_GAIN = 1.13  # brings the slope on held-out renders above 0.9


class Stage(NamedTuple):
    """With `new_photos`, the network that the last stage left labels photographs afresh."""

    name: str
    steps: int
    rate_share: float
    renders_a_batch: int
    photos_a_batch: int = 0
    new_photos: int = 0
    pitch_gain: float = 1
    steady: bool = False


STAGES = (
    Stage("renders", 2000, 1.0, 96),
    Stage("photos", 2500, 0.6, 60, 36, 24_000),
    Stage("relabelled", 4000, 0.5, 46, 50, 40_000),
    Stage("long", 18_500, 0.45, 44, 52, 100_000, _PITCH_GAIN),
    Stage("steady", 2500, 0.1, 22, 26, 0, _PITCH_GAIN, steady=True),
)


@click.command()
@assets_option
@click.option("--output", type=options.NEW_FOLDER, default="runs/default", help="The run's folder.")
@click.option(
    "--length", type=click.FloatRange(0, min_open=True), default=1.0, help="Scales every stage."
)
@options.seed_option
@options.workers_option
def default(assets: Path, output: Path, length: float, seed: int, workers: int) -> None:
    """Train the default gaze network."""
    cv2.setNumThreads(1)
    torch.manual_seed(seed)
    network = DefaultGaze()
    renders, held_out = FaceSet(assets / RENDERS), FaceSet(assets / HELD_OUT_RENDERS)
    for number, stage in enumerate(STAGES):
        folder, sources = output / stage.name, [(renders, stage.renders_a_batch)]
        if stage.new_photos:
            photos = _photos(network, assets, folder, int(np.ceil(stage.new_photos * length)))
        if stage.photos_a_batch:
            sources.append((photos, stage.photos_a_batch))
        task = GazeTask(sources, held_out, stage.pitch_gain, stage.steady)
        schedule = Schedule(
            steps=int(np.ceil(stage.steps * length)),
            seed=seed * 100 + number,
            rate=0.003 * stage.rate_share,
            muon_rate=0.015 * stage.rate_share,
            weight_decay=0.02,
            warmup_steps=30,
            decay_fraction=0.85,
            max_gradient_norm=2,
            validate_every=1000,
            save_every=250,
        )
        history = fit(network, task, schedule, folder, workers=workers)
        task.calibrate_uncertainty(network)
        examples = encode(task.validation.faces, SPEC)
        info = CheckpointInfo(
            name="default",
            role="gaze",
            licence=LICENCE,
            training_data=GAZE_TRAINING_DATA,
            examples={name: rows[:_EXAMPLES] for name, rows in examples.items()},
            validation_error_deg=history[-1]["error_deg"],
        )
        save_checkpoint(path := output / "default.safetensors", network, info)
    click.echo(f"Next: python -m export.onnx {path}")


def _photos(network: DefaultGaze, assets: Path, folder: Path, faces: int) -> FaceSet:
    def label() -> np.ndarray:
        portraits = Portraits(assets)
        return label_portraits(network, portraits, portraits.training[:faces])

    labels = kept_labels(folder / "labels.npy", label)
    write_faces(folder / "faces", faces, partial(reposed_photos, assets, labels), workers=1)
    return FaceSet(folder / "faces")
