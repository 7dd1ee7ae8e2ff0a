"""Results as JSON Lines and CSV."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import msgspec

from gazesdk.errors import GazeError
from gazesdk.media.frames import Frame, path_label
from gazesdk.media.sinks import Sink
from gazesdk.results import Face

Cell = float | int | str | list[str] | tuple[str, ...] | None

STANDARD_OUTPUT = Path("-")

CSV_COLUMNS = (
    *("source", "frame", "time_s", "face", "track_id", "status", "score"),
    *("box_x", "box_y", "box_width", "box_height"),
    *("head_x_mm", "head_y_mm", "head_z_mm", "head_pitch_deg", "head_yaw_deg", "head_roll_deg"),
    *("pitch_deg", "yaw_deg", "uncertainty_deg", "origin_x_mm", "origin_y_mm", "origin_z_mm"),
    *("direction_x", "direction_y", "direction_z"),
)


class LineSink(Sink):
    """A file (or "-" for standard output) that only ever holds whole lines.

    Nothing is buffered, so a reader sees each frame at once and a kill loses none.
    """

    def __init__(self, path: Path) -> None:
        self._path, self.files = path, [path]

    def open(self) -> None:
        try:
            if self._path == STANDARD_OUTPUT:
                self._file: Any = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
            else:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._file = self._path.open("wb", 0)
        except OSError as error:
            raise self._failure(error) from None

    def write_lines(self, lines: bytes) -> None:
        written = 0
        try:
            while written < len(lines):
                written += self._file.write(lines[written:]) or 0
        except BrokenPipeError:
            raise
        except OSError as error:
            if written:
                with suppress(OSError):
                    self._file.truncate(self._file.tell() - written)
            raise self._failure(error) from None

    def close(self) -> None:
        if self._path != STANDARD_OUTPUT:
            self._file.close()

    def _failure(self, error: OSError) -> GazeError:
        name = "standard output" if self._path == STANDARD_OUTPUT else path_label(self._path)
        return GazeError(f"cannot write {name}: {error.strerror}")


_ENCODER = msgspec.json.Encoder(enc_hook=lambda array: array.tolist())


def frame_record(frame: Frame, faces: list[Face]) -> dict[str, Any]:
    return {"source": frame.source, "frame": frame.number, "time_s": frame.time_s, "faces": faces}


def json_line(record: object) -> bytes:
    """One line of JSON. Results and NumPy arrays may be part of `record`."""
    return _ENCODER.encode(record) + b"\n"


class Extras(Protocol):
    """More fields for each face, after the usual ones."""

    @property
    def columns(self) -> Sequence[str]: ...

    def values(self, face: Face) -> Sequence[Cell]:
        """One for each column, for a face of the frame that is being written."""


class JsonLines(LineSink):
    """A line for each frame."""

    def __init__(self, path: Path, extras: Extras | None = None) -> None:
        super().__init__(path)
        self._extras = extras

    def write(self, frame: Frame, faces: list[Face]) -> None:
        record = frame_record(frame, faces)
        if extras := self._extras:
            record["faces"] = [
                {name: getattr(face, name) for name in Face.__dataclass_fields__}
                | dict(zip(extras.columns, extras.values(face), strict=True))
                for face in faces
            ]
        self.write_lines(json_line(record))


class Csv(LineSink):
    """A row for each face, and one with empty face columns for a frame without any."""

    def __init__(self, path: Path, extras: Extras | None = None) -> None:
        super().__init__(path)
        self._extras = extras
        self._columns = (*CSV_COLUMNS, *(extras.columns if extras else ()))

    def open(self) -> None:
        super().open()
        self.write_lines(",".join(self._columns).encode() + b"\n")

    def write(self, frame: Frame, faces: list[Face]) -> None:
        start = f"{text_cell(frame.source)},{frame.number},{frame.time_s:.6f}"
        rows = [_face_cells(index, face) for index, face in enumerate(faces)]
        if self._extras:
            for row, face in zip(rows, faces, strict=True):
                row += map(_cell, self._extras.values(face))
        rows = rows or [[""] * (len(self._columns) - 3)]
        self.write_lines("".join(f"{start},{','.join(row)}\n" for row in rows).encode())


def text_cell(text: str) -> str:
    """A CSV cell that no spreadsheet takes for a formula, whichever separator it expects."""
    if text.lstrip()[:1] in tuple("=+-@") or text[:1].isspace():
        text = "'" + text
    return '"' + text.replace('"', '""') + '"'


def _cell(value: Cell) -> str:
    if isinstance(value, str):
        return text_cell(value)
    if isinstance(value, list | tuple):
        return text_cell("|".join(value)) if value else ""
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else f"{value:d}"


def _face_cells(index: int, face: Face) -> list[str]:
    head, gaze = face.head, face.gaze
    numbers = [*face.box, *head.position_mm.tolist(), head.pitch_deg, head.yaw_deg, head.roll_deg]
    if gaze:
        numbers += [gaze.pitch_deg, gaze.yaw_deg, gaze.uncertainty_deg, *gaze.origin_mm.tolist()]
    cells = [
        str(index),
        "" if face.track_id is None else str(face.track_id),
        face.status.value,
        f"{face.score:.3f}",
        *[f"{number:.2f}" for number in numbers],
        *[f"{part:.5f}" for part in (gaze.direction.tolist() if gaze else ())],
    ]
    return cells + [""] * (len(CSV_COLUMNS) - 3 - len(cells))
