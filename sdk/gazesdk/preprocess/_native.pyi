from collections.abc import Sequence

from gazesdk.arrays import Floats, Pixels

KERNELS: tuple[str, ...]

class Selection:
    def __init__(self, indices: Sequence[int], /) -> None: ...
    @property
    def size(self) -> int: ...
    def transform(self, pixels: Pixels, out: Floats, kernel: int = 0) -> None: ...

def cut_patches(image: Pixels, grids: Floats, outs: Sequence[Pixels], kernel: int = 0) -> None:
    """Fill each of `outs`, (faces, views, height, width, 1 or 3), from a grey or BGR frame.

    `grids` is (faces, the views of all `outs`, side * side, 3), as `cpp_ext/warp.h` has them.
    """
