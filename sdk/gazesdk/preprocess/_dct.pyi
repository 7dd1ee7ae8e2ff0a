from collections.abc import Sequence

from gazesdk.arrays import Floats, Pixels

KERNELS: tuple[str, ...]

class Selection:
    def __init__(self, indices: Sequence[int], /) -> None: ...
    @property
    def size(self) -> int: ...
    def transform(self, pixels: Pixels, out: Floats, kernel: int = 0) -> None: ...
