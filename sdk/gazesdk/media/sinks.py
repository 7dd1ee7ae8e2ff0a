"""What every destination of results looks like."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from gazesdk.media.frames import Frame
from gazesdk.results import Face

_Self = TypeVar("_Self", bound="Sink")


class Sink:
    """Receives each frame's faces, inside `with`.

    A sink touches no file before it is entered, and is closed however the run ends.
    `files` are those that it may write.
    """

    files: Sequence[Path] = ()

    def open(self) -> None:
        """Called once, before the first frame."""

    def write(self, frame: Frame, faces: list[Face]) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Called once, after the last frame, if `open` succeeded."""

    def __enter__(self: _Self) -> _Self:
        self.open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
