"""The files of an assets folder."""

from pathlib import Path

from gazesdk.errors import InputError

HEAD = "ict_facekit.npz"
PORTRAITS = "fairface.zip"
SCENES = "backgrounds.zip"
MESHES = "meshes"
RENDERS = "renders"


def require(assets: Path, name: str) -> Path:
    if not (assets / name).exists():
        command = "render" if name == RENDERS else "prepare"
        raise InputError(f"{assets / name} is missing: `python -m training {command}` makes it")
    return assets / name
