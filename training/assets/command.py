"""`python -m training prepare`."""

import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np

from gazesdk.errors import GazeError, InputError
from gazesdk.files import drafted
from training.assets.folder import HEAD, MESHES, PORTRAITS, SCENES
from training.assets.originals import pack_head, pack_pictures
from training.assets.yunet import YUNET

_MEDIAPIPE = "mediapipe==0.10.21"  # the last release with its models inside
_MEDIAPIPE_PYTHONS = ("python3.12", "python3.11", "python3.10")
_SOURCE = click.Path(exists=True, path_type=Path)


@click.command()
@click.option("--assets", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option("--head", type=_SOURCE, help=f"ICT-FaceKit's FaceXModel folder, or {HEAD}.")
@click.option("--portraits", type=_SOURCE, help=f"FairFace's train folder, or {PORTRAITS}.")
@click.option("--scenes", type=_SOURCE, help=f"A folder of JPEG scenes, or {SCENES}.")
@click.option("--yunet", type=_SOURCE, help=f"The file {YUNET}.")
def prepare(
    assets: Path, head: Path | None, portraits: Path | None, scenes: Path | None, yunet: Path | None
) -> None:
    """Make an assets folder from the public originals, and label the portraits.

    What the folder already holds is kept, so a second call goes on where one stopped.
    """
    wanted: dict[str, tuple[str, Path | None, Callable[[Path, Path], object]]] = {
        HEAD: ("--head", head, pack_head),
        PORTRAITS: ("--portraits", portraits, pack_pictures),
        SCENES: ("--scenes", scenes, pack_pictures),
        YUNET: ("--yunet", yunet, shutil.copyfile),
    }
    assets.mkdir(parents=True, exist_ok=True)
    for name, (option, source, pack) in wanted.items():
        if (assets / name).exists():
            click.echo(f"keeping {assets / name}")
        elif source is None:
            raise InputError(f"{assets} has no {name}: give {option}")
        else:
            with drafted(assets / name) as draft:
                (pack if source.is_dir() else shutil.copyfile)(source, draft)
    if not _is_labelled(assets):
        _label(assets)
    click.echo(f"next: python -m training render --assets {assets}")


def _is_labelled(assets: Path) -> bool:
    with zipfile.ZipFile(assets / PORTRAITS) as archive:
        photos = sum(name.endswith(".jpg") for name in archive.namelist())
    return photos == sum(len(np.load(shard, "r")) for shard in (assets / MESHES).glob("*.npy"))


def _label(assets: Path) -> None:
    labeller = Path(__file__).with_name("mesh_labeller.py")
    with tempfile.TemporaryDirectory() as folder:
        python = _mediapipe_environment(folder)
        click.echo(f"installing {_MEDIAPIPE} into a temporary environment")
        try:
            subprocess.run([python, "-m", "pip", "install", "--quiet", _MEDIAPIPE], check=True)
            subprocess.run([python, labeller, assets / PORTRAITS, assets / MESHES], check=True)
        except subprocess.CalledProcessError as error:
            raise GazeError(f"labelling failed: {error}") from error


def _mediapipe_environment(folder: str) -> Path:
    # A version manager's shim is on the path whether or not it runs.
    for python in filter(None, map(shutil.which, _MEDIAPIPE_PYTHONS)):
        made = subprocess.run([python, "-m", "venv", "--clear", folder], capture_output=True)
        if made.returncode == 0:
            return Path(folder, "bin", "python")
    raise GazeError(
        f"{_MEDIAPIPE} needs one of {', '.join(_MEDIAPIPE_PYTHONS)} on the path, with venv"
    )
