"""The sizes and switches of a HAZE-Net."""

from typing import Annotated, Literal

from msgspec import Meta

from gazesdk.preprocess.spec import Strict
from training.settings import Count, Share, Size

Branch = Literal["eyes", "local_maps", "global_map", "face"]
Widths = Annotated[tuple[Size, ...], Meta(min_length=2, max_length=8)]


class HazeSettings(Strict, frozen=True):
    """The defaults are the paper's at 2x.

    `face_px` is the sharp face's side, and the input's is `face_px // scale`. `sr_widths` are the
    head's and then each down block's. `towers`, if given, replace the ResNet-18s: an eye's
    widths, then the face's. `standardise` takes out each face's brightness and contrast.
    `mirror_average` answers the mean over the face and its mirror image.
    """

    scale: Annotated[int, Meta(ge=1, le=4)] = 2
    face_px: Annotated[int, Meta(ge=32, le=448)] = 112
    colour: Literal["rgb", "grey"] = "rgb"
    standardise: bool = False
    mirror_average: bool = False
    mask_lambda: Share = 0.2
    enlarger: Literal["learned", "bicubic", "none"] = "learned"
    sr_widths: Widths = (8, 32)
    hfabs: Count = 5
    main_rcabs: Count = 5
    high_rcabs: Count = 2
    sr_high_pass: bool = True
    global_skip: bool = False
    branches: Annotated[tuple[Branch, ...], Meta(min_length=1, max_length=4)] = (
        "eyes",
        "local_maps",
        "global_map",
    )
    backbone_width: Annotated[float, Meta(gt=0, le=4)] = 1.0
    towers: tuple[Widths, Widths] | None = None
    head_widths: tuple[Size, Size] = (512, 256)

    def __post_init__(self) -> None:
        if self.enlarger != "learned":
            return
        if self.scale not in {2: (2, 3, 4), 3: (4,)}.get(len(self.sr_widths), ()):
            raise ValueError("a learned enlarger needs scale 2 to 4 and 2 sr_widths, or 3 at 4x")

    @property
    def planes(self) -> int:
        return 3 if self.colour == "rgb" else 1

    @property
    def input_px(self) -> int:
        return self.face_px // self.scale

    @property
    def enlarged_px(self) -> int:
        """The side of what the gaze module sees: 111 at 3x."""
        return self.input_px * (1 if self.enlarger == "none" else self.scale)


NAMED = {
    "haze-2x": HazeSettings(),
    "haze-3x": HazeSettings(scale=3),
    "haze-4x": HazeSettings(scale=4, sr_widths=(20, 40, 80)),
    "haze-lite": HazeSettings(
        face_px=64,
        colour="grey",
        standardise=True,
        mirror_average=True,
        mask_lambda=0.04,
        sr_widths=(4, 8),
        hfabs=1,
        main_rcabs=1,
        high_rcabs=1,
        global_skip=True,
        towers=((16, 32, 32, 48), (16, 32, 32, 48, 64, 128)),
        head_widths=(192, 128),
    ),
}
