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
