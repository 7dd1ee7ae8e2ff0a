"""`python -m training train default`."""

from pathlib import Path

import click
import cv2
import torch

from gazesdk.preprocess.encode import encode
from training.assets.folder import HELD_OUT_RENDERS, RENDERS
from training.checkpoint import CheckpointInfo, save_checkpoint
from training.default_gaze.network import SPEC, DefaultGaze
from training.default_gaze.task import GazeTask
from training.loop import Schedule, fit
from training.synthetic.face_set import FaceSet


@click.command()
@click.option("--assets", type=click.Path(path_type=Path), required=True)
@click.option("--output", type=click.Path(path_type=Path), default="runs/default")
def command(assets: Path, output: Path) -> None:
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    network = DefaultGaze()
    task = GazeTask([(FaceSet(assets / RENDERS), 96)], FaceSet(assets / HELD_OUT_RENDERS))
    schedule = Schedule(
        steps=3000,
        rate=0.003,
        muon_rate=0.015,
        weight_decay=0.02,
        warmup_steps=30,
        max_gradient_norm=2,
    )
    history = fit(network, task, schedule, output / "renders")
    examples = {k: v[:256] for k, v in encode(task.validation.faces, SPEC).items()}
    save_checkpoint(
        output / "renders.safetensors",
        network,
        CheckpointInfo(
            name="default",
            role="gaze",
            licence="Apache-2.0",
            training_data="Renders of ICT-FaceKit (MIT) with FairFace skins (CC BY 4.0)",
            examples=examples,
            validation_error_deg=history[-1]["error_deg"],
        ),
    )
