"""Packs the assets' public originals into the files that training reads."""

import json
import zipfile
from pathlib import Path

import numpy as np
from tqdm import tqdm

from gazesdk.arrays import Floats
from gazesdk.errors import InputError

_NEUTRAL = "generic_neutral_mesh.obj"
_MM_PER_UNIT = 10  # ICT-FaceKit is in centimetres
_STEPS_PER_MM = 100


def pack_head(folder: Path, packed: Path) -> None:
    """ICT-FaceKit's `FaceXModel` folder of OBJ files, as offsets from the neutral head."""
    if not (folder / _NEUTRAL).exists():
        raise InputError(f"{folder} has no {_NEUTRAL}; expected ICT-FaceKit's FaceXModel folder")
    neutral_mm = _vertices_mm(folder / _NEUTRAL)
    polygons = [
        [int(corner.split("/")[0]) - 1 for corner in row] for row in _rows(folder / _NEUTRAL, "f")
    ]
    identities = sorted(folder.glob("identity*.obj"))
    expressions = sorted(
        set(folder.glob("*.obj")) - {*identities, folder / _NEUTRAL}, key=lambda p: p.name
    )

    def offsets(paths: list[Path]) -> Floats:
        moved_mm = np.array([_vertices_mm(path) for path in tqdm(paths, "head shapes")])
        return np.rint((moved_mm - neutral_mm) * _STEPS_PER_MM).astype(np.int16)

    with packed.open("wb") as file:
        np.savez_compressed(
            file,
            neutral_mm=neutral_mm.astype(np.float32),
            triangles=np.array(
                [(p[0], p[i - 1], p[i]) for p in polygons for i in range(2, len(p))], np.int32
            ),
            identity_10um=offsets(identities),
            expression_10um=offsets(expressions),
            expression_names=[path.stem for path in expressions],
            landmarks_68=json.loads((folder / "vertex_indices.json").read_bytes())[
                "idx_to_landmark_verts"
            ],
        )


def pack_pictures(folder: Path, packed: Path) -> None:
    """Every JPEG below `folder`. Short names come first, so that 2.jpg is before 10.jpg."""
    paths = [path for path in folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg")]
    if not paths:
        raise InputError(f"{folder} holds no JPEG pictures")
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        for path in tqdm(sorted(paths, key=lambda path: (len(path.stem), path)), folder.name):
            archive.write(path, path.relative_to(folder.parent).with_suffix(".jpg"))


def _rows(path: Path, kind: str) -> list[list[str]]:
    return [
        line.split()[1:] for line in path.read_text().splitlines() if line.startswith(f"{kind} ")
    ]


def _vertices_mm(path: Path) -> Floats:
    return np.array(_rows(path, "v"), float) * _MM_PER_UNIT
