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


class Stage(NamedTuple):
    """With `relabel`, the photographs are labelled by the network that the last stage left.

    Without `photos`, a stage goes on with the last one's.
    """

    name: str
    steps: int
    rate_share: float
    renders_a_batch: int
    photos_a_batch: int = 0
    photos: int = 0
    lowered_share: float = 0
    relabel: bool = True
    pitch_gain: float = 1
    steady: bool = False


STAGES = (
    Stage("renders", 4000, 1.0, 96),
    Stage("photos", 4000, 0.6, 64, 32, 40_000),
    Stage("relabelled", 6000, 0.6, 56, 40, 50_000),
    Stage("lowered", 2500, 0.4, 60, 36, 40_000, 0.45, relabel=False),
    Stage("long", 15_000, 0.6, 64, 32, 68_000, 0.6, relabel=False),
    Stage("steady", 1100, 0.06, 28, 20, pitch_gain=1.13, steady=True),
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
        if stage.photos:
            faces = int(np.ceil(stage.photos * length))
            if stage.relabel:
                labels = _labels(network, assets, folder, faces)
            samples = partial(reposed_photos, assets, labels, stage.lowered_share)
            write_faces(folder / "faces", faces, samples, workers=1)
            photos = FaceSet(folder / "faces")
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


def _labels(network: DefaultGaze, assets: Path, folder: Path, faces: int) -> np.ndarray:
    def label() -> np.ndarray:
        portraits = Portraits(assets)
        return label_portraits(network, portraits, portraits.training[:faces])

    return kept_labels(folder / "labels.npy", label)
