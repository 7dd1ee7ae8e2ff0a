"""The files of an assets folder."""

from pathlib import Path

from gazesdk.errors import InputError

HEAD = "ict_facekit.npz"
PORTRAITS = "fairface.zip"
SCENES = "backgrounds.zip"
MESHES = "meshes"
RENDERS = "renders"
HELD_OUT_RENDERS = "renders-held-out"


def require(assets: Path, name: str) -> Path:
    if not (assets / name).exists():
        raise InputError(f"{assets / name} is missing: `python -m training prepare` makes it")
    return assets / name
