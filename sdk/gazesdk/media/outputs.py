"""Keeping a run's outputs away from its inputs and from each other."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from gazesdk.errors import InputError
from gazesdk.media.frames import path_label
from gazesdk.media.records import STANDARD_OUTPUT


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse outputs that are, under any name or link, an input or another output."""
    taken = {_identity(path): f"replace the input {path_label(path)}" for path in inputs if path}
    for path in filter(None, outputs):
        identity = _identity(path)
        if identity is not None and identity in taken:
            raise InputError(f"the output {path_label(path)} would {taken[identity]}")
        taken[identity] = "be written twice"
        # Found now, before an earlier output has replaced anything.
        nearest = next(place for place in (path, *path.absolute().parents) if os.path.exists(place))
        usable = os.access(nearest, os.W_OK) and nearest.is_dir() != (nearest == path)
        if path != STANDARD_OUTPUT and not usable:
            raise InputError(f"cannot write {path_label(path)}: the place is taken or read-only")


def _identity(path: Path) -> object:
    try:
        status = os.fstat(1) if path == STANDARD_OUTPUT else path.stat()
    except OSError:
        return os.path.realpath(path)
    if path != STANDARD_OUTPUT and stat.S_ISCHR(status.st_mode):
        return None  # such as /dev/null
    return status.st_dev, status.st_ino
