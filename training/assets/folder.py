"""The files of an assets folder."""

from pathlib import Path

import click

from gazesdk.errors import InputError

HEAD = "ict_facekit.npz"
PORTRAITS = "fairface.zip"
SCENES = "backgrounds.zip"
MESHES = "meshes"
RENDERS = "renders"
HELD_OUT_RENDERS = "renders-held-out"

LICENCE = "Apache-2.0"  # of the weights that are trained on them
GAZE_TRAINING_DATA = (
    "Renders of ICT-FaceKit (MIT); FairFace (CC BY 4.0) as skins and, model-labelled, re-posed; "
    "scenes from Open Images and COCO (CC BY)"
)

assets_option = click.option(
    "--assets",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    required=True,
    help="The folder that `python -m training prepare` made.",
)


def require(assets: Path, name: str) -> Path:
    if not (assets / name).exists():
        raise InputError(f"{assets / name} is missing: `python -m training prepare` makes it")
    return assets / name
