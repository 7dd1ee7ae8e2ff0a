"""`python -m training train default`: renders first, then renders and re-posed photographs."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import click
import cv2

from gazesdk.preprocess.encode import encode
from training import options
from training.assets.folder import GAZE_TRAINING_DATA, LICENCE, assets_option
from training.checkpoint import CheckpointInfo, save_checkpoint
from training.default_gaze.network import SPEC, DefaultGaze
from training.default_gaze.stages import Stage, StagedRun

STAGES = (
    Stage("renders", 4000, 1.0, 96),
    Stage("photos", 4000, 0.6, 64, 32, 40_000, "lens"),
    Stage("relabelled", 6000, 0.6, 56, 40, 50_000, "lens"),
    Stage("lowered", 6000, 0.6, 64, 32, 50_000, lowered_share=0.6),
    Stage("committee", 6000, 0.3, 24, 24, 45_000, "committee", 0.4, pitch_gain=1.17, steady=True),
)
ADVISER_STAGES = (
    Stage("renders", 3300, 1.0, 96),
    Stage("photos", 2500, 0.6, 64, 32, 34_000, "lens"),
    Stage("relabelled", 3500, 0.6, 56, 40, 40_000, "lens", lowered_share=0.3),
)
_ADVISERS = 2
_ADVISER_SEED_GAP = 1000
_EXAMPLES = 256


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
    run, path = StagedRun(assets, output, length, seed, workers), output / "default.safetensors"
    advisers = [one for number in range(1, _ADVISERS + 1) for one in _adviser(run, number)]
    for network, task, error_deg in replace(run, advisers=advisers).train(STAGES):
        examples = encode(task.validation.faces, SPEC)
        info = CheckpointInfo(
            name="default",
            role="gaze",
            licence=LICENCE,
            training_data=GAZE_TRAINING_DATA,
            examples={name: rows[:_EXAMPLES] for name, rows in examples.items()},
            validation_error_deg=error_deg,
        )
        save_checkpoint(path, network, info)
    click.echo(f"Next: python -m export.onnx {path}")


def _adviser(run: StagedRun, number: int) -> list[DefaultGaze]:
    """A network from another seed, after each stage: the early ones lean less towards the lens."""
    folder, seed = run.output / f"adviser-{number}", run.seed + number * _ADVISER_SEED_GAP
    stages = replace(run, output=folder, seed=seed).train(ADVISER_STAGES)
    return [deepcopy(finished.network) for finished in stages]
