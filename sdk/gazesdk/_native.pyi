from collections.abc import Sequence

from gazesdk.arrays import Floats, Pixels

KERNELS: tuple[str, ...]
FACE_WIDTH_MM: float
CENTRE_WEIGHTS: list[float]
CELL_PX: int
MIDDLE_FACE_PX: int

class Selection:
    def __init__(self, indices: Sequence[int], /) -> None: ...
    @property
    def size(self) -> int: ...
    def transform(self, pixels: Pixels, out: Floats, kernel: int = 0) -> None: ...

def cut_patches(image: Pixels, grids: Floats, outs: Sequence[Pixels], kernel: int = 0) -> None:
    """Fill each of `outs`, (faces, views, height, width, 1 or 3), from a grey or BGR frame.

    `grids` is (faces, the views of all `outs`, side * side, 3), as `cpp_ext/warp.h` has them.
    """

def cut_crops(image: Pixels, places: Floats, mm_per_px: float, out: Pixels, /) -> None:
    """Fill `out`, (places, 1, height, width), with grey crops centred on the places."""

def shrink(image: Pixels, parts: Floats, out: Pixels, /) -> None:
    """Draw the image in grey in the first (left, top, width, height) of `out`, and each part in
    the next."""

def proposals(cells: Floats, levels: Floats, min_logit: float, /) -> Floats:
    """Rows of `Proposal`, from rows of `Level`. `cpp_ext/faces.h` has the structs."""

def sightings(places: Floats, geometry: Floats, scores: Floats, /) -> Floats:
    """Rows of `Sighting`, from the follower's answers for the crops at `places`."""

def distinct(places: Floats, taken: Floats, zoom: float, /) -> list[int]: ...
def head_poses(sightings: Floats, rays: Floats, /) -> tuple[Floats, Floats, Floats]:
    """The fields of `HeadPoses`, from the rays (N, 8, 3) through each sighting's points."""

def directions(angles_rad: Floats, /) -> Floats: ...
def view_rotations(forward: Floats, across: Floats, /) -> Floats: ...
def head_rotation(pitch_rad: float, yaw_rad: float, roll_rad: float, /) -> Floats: ...

class Views:
    def __init__(
        self,
        centre_mm: tuple[float, float, float],
        distance_mm: float,
        levelled: bool,
        grids: Floats,
        anchors: Sequence[int],
        /,
    ) -> None:
        """`grids` (views, points, 3) are virtual rays, from a landmark or from the centre (-1)."""
    def aim(
        self, rotations: Floats, positions_mm: Floats, landmark_rays: Floats, /
    ) -> tuple[Floats, Floats, Floats]:
        """Each head's virtual camera (4, 3), its landmarks on that camera's image plane (5, 3),
        and its grids as rays of the real camera."""

class Smoother:
    def __init__(self, memory_s: float, least_jump: float, most_jump: float, /) -> None: ...
    def update(
        self, time_s: float, x: float, y: float, z: float, /
    ) -> tuple[float, float, float]: ...
