"""Arrays that are slow to make, on disk whole or not at all."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from gazesdk.arrays import Floats
from gazesdk.files import drafted


def save_array(path: Path, array: Floats) -> None:
    with drafted(path) as draft, draft.open("wb") as file:
        np.save(file, array)


def kept_array(path: Path, make: Callable[[], Floats]) -> Floats:
    """The array at `path`, made on first use."""
    if not path.exists():
        save_array(path, make())
    return np.load(path)
