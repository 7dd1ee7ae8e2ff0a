"""How a gaze network wants its input. A spec travels with the weights, in the bundle."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Positive = Annotated[float, Meta(gt=0, le=1e5)]
Side = Annotated[int, Meta(ge=8, le=1024)]
Channel = Annotated[int, Meta(ge=0, lt=192)]


class Strict(Struct, frozen=True, forbid_unknown_fields=True):
    """A record that refuses keys it does not know."""


class Normalisation(Strict, frozen=True):
    """The virtual camera from which a network sees a face.

    It aims at `centre_mm`, a point in the head's frame, from `distance_mm` away. It rolls with
    the head unless `levelled` is false, which gives a plain crop such as Gaze360's.
    `distance_scaled` says that the training labels were scaled in z along with the picture.
    """

    centre_mm: tuple[float, float, float]
    distance_mm: Positive
    levelled: bool = True
    distance_scaled: bool = False


class View(Strict, frozen=True):
    """Where a patch is cut: around `anchor`, moved by `offset_mm` (right, down), then mirrored.

    The left eye is the one on image left.
    """

    anchor: Literal["centre", "left_eye", "right_eye"] = "centre"
    offset_mm: tuple[float, float] = (0.0, 0.0)
    mirrored: bool = False


class Patch(Strict, frozen=True):
    """One graph input, shaped (faces, views, channels, height, width).

    Without `dct_channels` it is uint8 pixels, grey or RGB. With them it is float32 coefficients
    of 8x8 blocks, an eighth as high and wide; `grey` allows luma indices only.
    """

    name: str
    width_px: Side
    height_px: Side
    focal_px: Positive
    colour: Literal["grey", "rgb"]
    views: Annotated[tuple[View, ...], Meta(min_length=1, max_length=8)] = (View(),)
    dct_channels: Annotated[tuple[Channel, ...], Meta(min_length=1, max_length=192)] | None = None

    def __post_init__(self) -> None:
        if self.dct_channels is None:
            return
        if self.width_px % 8 or self.height_px % 8:
            raise ValueError(f"patch {self.name!r}: DCT input needs sides that are multiples of 8")
        if self.colour == "grey" and max(self.dct_channels) >= 64:
            raise ValueError(f"patch {self.name!r}: a grey patch has no chroma channels")

    @property
    def planes(self) -> int:
        return 1 if self.colour == "grey" else 3

    @property
    def input_shape(self) -> tuple[int, int, int, int]:
        """The graph input's shape for one face."""
        if self.dct_channels is None:
            return len(self.views), self.planes, self.height_px, self.width_px
        return len(self.views), len(self.dct_channels), self.height_px // 8, self.width_px // 8


class GazeSpec(Strict, frozen=True):
    """The inputs of a gaze graph, in order: each patch, then those of the two below it asks for.

    `head_rad` is float32 (N, 2): the head's pitch and yaw as the virtual camera sees them.
    `landmarks` is float32 (N, 5, 2), from -1 to 1 across the first patch's first view.
    """

    normalisation: Normalisation
    patches: Annotated[tuple[Patch, ...], Meta(min_length=1, max_length=8)]
    wants_head: bool = False
    wants_landmarks: bool = False
