"""A text file of labels, whose faults are named with their line."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.errors import InputError
from gazesdk.media.pictures import read_picture

Row = tuple[int, list[str]]  # a line's number and its fields


def read_lines(path: Path) -> list[str]:
    try:
        return path.read_text("utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def spaced_rows(path: Path) -> list[Row]:
    return [(n, line.split()) for n, line in enumerate(read_lines(path), 1) if line.strip()]


class LabelTable:
    def __init__(self, path: Path, rows: Sequence[Row], width: int) -> None:
        if not rows:
            raise InputError(f"{path} holds no labels")
        self.path, self._rows = path, rows
        self.lines = np.array([line for line, _ in rows])
        for row, (_, fields) in enumerate(rows):
            if len(fields) != width:
                raise self.fault(row, f"got {len(fields)} fields; expected {width}")

    def __len__(self) -> int:
        return len(self.lines)

    def fault(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {cause}")

    def refuse(self, faulty: Floats, cause: str) -> None:
        if faulty.any():
            raise self.fault(int(faulty.argmax()), cause)

    def texts(self, column: int) -> list[str]:
        return [fields[column] for _, fields in self._rows]

    def numbers(self, columns: Sequence[int], count: int) -> Floats:
        """(rows, count), from fields that are each a number or several joined by commas."""
        numbers = np.empty((len(self), count))
        for row, (_, fields) in enumerate(self._rows):
            text = ",".join(fields[column] for column in columns)
            try:
                numbers[row] = np.array(text.split(","), float).reshape(count)
            except ValueError:
                raise self.fault(row, f"got {text[:80]!r}; expected {count} numbers") from None
        self.refuse(~np.isfinite(numbers.sum(1)), "a number is not finite")
        return numbers

    def pictures(self, column: int, root: Path) -> "Pictures":
        names = [text.replace("\\", "/") for text in self.texts(column)]
        for row, name in enumerate(names):
            if not (root / name).is_file():
                raise self.fault(row, f"there is no picture {root / name}")
        return Pictures(self.path, self.lines, root, names)


class Pictures:
    """The pictures that a table names, read one at a time."""

    def __init__(self, table: Path, lines: Floats, root: Path, names: list[str]) -> None:
        self._table, self._lines, self._root, self.names = table, lines, root, names

    def __call__(self, row: int) -> Pixels:
        try:
            return read_picture(self._root / self.names[row])
        except InputError as error:
            raise InputError(f"{self._table}, line {self._lines[row]}: {error}") from None
