"""GazeHub's processed sets: `Label/*.label` beside `Image/`. The header tells which set it is."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazesdk.arrays import Floats
from gazesdk.errors import InputError
from gazesdk.geometry.directions import separation_deg, to_directions, unit
from gazesdk.preprocess.spec import Normalisation
from training.datasets.conventions import (
    ETH_POINTS,
    ETH_XGAZE,
    EYEDIAP,
    GAZE360,
    MPII,
    SIX_POINTS,
    HeadFrame,
    normalised_part,
    not_radians,
    numbered,
)
from training.datasets.gaze_set import GazeSet, Part
from training.datasets.label_table import LabelTable, spaced_rows

_HEADERS = {
    "Face Left Right Origin WhichEye 3DGaze 3DHead 2DGaze 2DHead Rmat Smat GazeOrigin": MPII,
    "Face Left Right metapath 3DGaze 3DHead 2DGaze 2DHead Rvec Svec GazeOrigin": EYEDIAP,
    "Face Left Right Origin 3DGaze 2DGaze": GAZE360,
    "face gaze head origin cam_index frame_index normmat": ETH_XGAZE,
}
_ETH_TEST_HEADER = "face head origin cam_index frame_index normmat"
_SAME_DIRECTION_DEG = 1.0


class _Labels(NamedTuple):
    people: Sequence[str]
    moments: Floats
    directions: Floats
    head_rad: Floats


def read_gazehub(files: Sequence[Path]) -> GazeSet:
    # Gaze360's `unused` is in no split, and ETH's `trainYP` repeats `train`, its angles swapped.
    files = [path for path in files if path.stem not in ("unused", "trainYP")]
    read = [found for path in files if (found := _read_file(path))]
    names = sorted({name for name, _ in read})
    if len(names) != 1:
        raise InputError(f"expected the gaze labels of one data set; got {names or 'none'}")
    return GazeSet(names[0], _geometry(names[0])[1], [part for _, part in read])


def _geometry(name: str) -> tuple[HeadFrame, Normalisation]:
    frame = ETH_POINTS if name == ETH_XGAZE else SIX_POINTS
    camera = frame.camera(600.0)
    return frame, Normalisation(camera.centre_mm, camera.distance_mm, levelled=name != GAZE360)


def _read_file(path: Path) -> tuple[str, Part] | None:
    (line, columns), *rows = spaced_rows(path) or [(1, [])]
    header = " ".join(columns)
    if header == _ETH_TEST_HEADER:
        return None
    if (name := _HEADERS.get(header)) is None:
        raise InputError(
            f"{path}, line {line}: got the header {header[:100]!r}; expected GazeHub's for whole "
            f"faces and 3D gaze, of {', '.join(_HEADERS.values())}"
        )
    table = LabelTable(path, rows, len(columns))
    root = path.parent.parent / "Image"
    if name == ETH_XGAZE and (root / "train").is_dir():
        root = root / "train"
    pictures = table.pictures(0, root)
    labels = _eth(table, pictures.names) if name == ETH_XGAZE else _others(table, name, columns)
    return name, normalised_part(str(path), *labels, *_geometry(name), pictures)


def _angles(table: LabelTable, column: int, yaw_first: bool) -> Floats:
    angles_rad = table.numbers([column], 2)[:, :: -1 if yaw_first else 1]
    table.refuse(not_radians(angles_rad), "expected angles in radians")
    return angles_rad


def _eth(table: LabelTable, pictures: list[str]) -> _Labels:
    people = [Path(name).parent.name for name in pictures]
    table.refuse(np.equal(people, ""), "expected the picture in its subject's folder")
    gaze_rad, head_rad = _angles(table, 1, False), _angles(table, 2, False)
    return _Labels(people, numbered(table.texts(5)), to_directions(gaze_rad), head_rad)


def _others(table: LabelTable, name: str, columns: list[str]) -> _Labels:
    directions = to_directions(_angles(table, columns.index("2DGaze"), True))
    vectors = table.numbers([columns.index("3DGaze")], 3) * ((-1, -1, 1) if name == GAZE360 else 1)
    table.refuse(
        separation_deg(directions, vectors) > _SAME_DIRECTION_DEG,
        "2DGaze is not the yaw and pitch of 3DGaze",
    )
    # Gaze360 has no head pose, and EyeDiap's is of a head model that is not published with it.
    head_rad = np.full((len(table), 2), np.nan)
    moments = np.arange(len(table))
    if name == MPII:
        # These labels are stretched with the distance, which no normalised picture shows. Left
        # in, that would bend every answer at another distance than a laptop's.
        scales = table.numbers([columns.index("Smat")], 3)
        table.refuse(scales.min(1) <= 0, "Smat is not positive")
        directions = unit(directions / scales)
        unmirrored = np.equal(table.texts(columns.index("WhichEye")), "left")
        head_rad[unmirrored] = _angles(table, columns.index("2DHead"), True)[unmirrored]
        moments = numbered(table.texts(columns.index("Origin")))
    return _Labels([table.path.stem] * len(table), moments, directions, head_rad)
