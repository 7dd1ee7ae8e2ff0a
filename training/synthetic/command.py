"""`python -m training render`."""

import os
from functools import partial
from pathlib import Path

import click

from training.assets.folder import HELD_OUT_RENDERS, RENDERS
from training.synthetic.face_set import write_faces
from training.synthetic.rendered_faces import rendered_faces

_HELD_OUT_FACES = 3000


@click.command()
@click.option(
    "--assets", type=click.Path(file_okay=False, exists=True, path_type=Path), required=True
)
@click.option("--faces", type=click.IntRange(1), default=100_000, show_default=True)
@click.option("--workers", type=click.IntRange(1), default=os.cpu_count(), help="Processes.")
def render(assets: Path, faces: int, workers: int) -> None:
    """Render labelled faces into the assets folder. A second call goes on where one stopped."""
    held_out = partial(rendered_faces, assets, True)
    write_faces(assets / HELD_OUT_RENDERS, min(faces, _HELD_OUT_FACES), held_out, workers)
    write_faces(assets / RENDERS, faces, partial(rendered_faces, assets, False), workers)
