"""`python -m training render` and `sample`."""

import os
from pathlib import Path

import click
import cv2

from training.assets.folder import assets_option
from training.synthetic.demo_sample import demo_sample
from training.synthetic.rendered_faces import TRAINING_FACES, render_sets


@click.command()
@assets_option
@click.option("--faces", type=click.IntRange(1), default=TRAINING_FACES)
@click.option("--workers", type=click.IntRange(1), default=os.cpu_count(), help="Processes.")
def render(assets: Path, faces: int, workers: int) -> None:
    """Render labelled faces into the assets folder. A second call goes on where one stopped."""
    render_sets(assets, faces, workers)


@click.command()
@assets_option
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
def sample(assets: Path, output: Path) -> None:
    """Render the picture that `gazesdk demo` shows, as a JPEG."""
    output.write_bytes(cv2.imencode(".jpg", demo_sample(assets))[1].tobytes())
