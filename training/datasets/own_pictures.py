"""A user's own camera frames, with `labels.csv` and, if they have one, `camera.yaml`."""

import csv
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from gazesdk.arrays import Pixels
from gazesdk.errors import InputError
from gazesdk.geometry.camera import Camera, Intrinsics
from gazesdk.geometry.directions import to_directions, unit
from training.datasets import locating
from training.datasets.conventions import not_radians, numbered
from training.datasets.gaze_set import GazeSet, Part
from training.datasets.label_table import LabelTable, read_lines
from training.models.face_patch import USUAL_CAMERA

LABELS, CAMERA_FILE = "labels.csv", "camera.yaml"
ANGLES = ("pitch_deg", "yaw_deg")
TARGET = ("target_x_mm", "target_y_mm", "target_z_mm")
_EXPECTED = f"image and either {', '.join(ANGLES)} or {', '.join(TARGET)}"


def read_own_pictures(files: Sequence[Path]) -> GazeSet:
    return GazeSet(files[0].absolute().parent.name, USUAL_CAMERA, [_read(path) for path in files])


def _read(path: Path) -> Part:
    columns, table = _read_table(path)
    by_target = set(TARGET) <= set(columns)
    wanted = TARGET if by_target else ANGLES
    labels = table.numbers([columns.index(name) for name in wanted], len(wanted))
    if not by_target:
        labels = np.radians(labels)
        table.refuse(not_radians(labels), "expected pitch within 90 degrees and yaw within 180")
    people = table.texts(columns.index("person")) if "person" in columns else ["1"] * len(table)
    table.refuse(np.equal(people, ""), "the person is not named")
    # Spelt in two ways, one person could end up on both sides of a test.
    spellings: dict[str, str] = {}
    people = [
        spellings.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
        for name in people
    ]
    pictures = table.pictures(columns.index("image"), path.parent)
    camera_path = path.with_name(CAMERA_FILE)
    camera = Camera.from_file(camera_path) if camera_path.exists() else Camera()

    def read(row: int) -> tuple[Pixels, Intrinsics]:
        picture = pictures(row)
        try:
            return picture, camera.intrinsics(picture.shape[1], picture.shape[0])
        except InputError as error:
            raise table.fault(row, str(error)) from None

    rows = tqdm(range(len(table)), "finding faces", delay=2, leave=False)
    found = {row: pose for row in rows if (pose := locating.largest_face(*read(row)))}
    if not found:
        raise InputError(f"{path}: found no face in any picture")
    kept = list(found)
    if len(missed := np.delete(table.lines, kept)):
        tqdm.write(
            f"{path}: left out {len(missed)} without a face, on lines {missed[:10].tolist()}"
        )
    rotations, positions_mm, _ = map(np.concatenate, zip(*found.values(), strict=True))
    return Part(
        str(path),
        people=[people[row] for row in kept],
        moments=numbered(pictures.names)[kept],
        directions=unit(labels[kept] - positions_mm) if by_target else to_directions(labels[kept]),
        rotations=rotations,
        positions_mm=positions_mm,
        posed=np.ones(len(kept), bool),
        read=lambda row: read(kept[row]),
    )


def _read_table(path: Path) -> tuple[list[str], LabelTable]:
    lines = read_lines(path)
    # Whatever is above the header is a title.
    for start, line in enumerate(lines[:20]):
        delimiter = max(",;\t", key=line.count)
        reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
        try:
            columns = ["_".join(name.lower().split()) for name in next(reader, [])]
            if "image" in columns and (set(ANGLES) <= {*columns} or set(TARGET) <= {*columns}):
                rows = [(start + reader.line_num, [*map(str.strip, row)]) for row in reader]
                break
        except csv.Error as error:
            raise InputError(f"{path}, line {start + reader.line_num}: {error}") from None
    else:
        raise InputError(f"{path}, line 1: got {lines[0][:80]!r}; expected columns {_EXPECTED}")

    for name in ("image", "person", *ANGLES, *TARGET):
        if columns.count(name) > 1:
            raise InputError(f"{path}, line {start + 1}: there are two columns called {name}")
    width = max(index for index, name in enumerate(columns) if name) + 1
    rows = [(n, row if any(row[width:]) else row[:width]) for n, row in rows if any(row)]
    if delimiter != ",":  # such files come with decimal commas
        for _, row in rows:
            for index, name in enumerate(columns[: len(row)]):
                if name in (*ANGLES, *TARGET):
                    row[index] = row[index].replace(",", ".")
    return columns, LabelTable(path, rows, width)
