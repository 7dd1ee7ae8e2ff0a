"""What there is to look at, and how long things must last to count."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Annotated

from msgspec import Meta

from gazesdk.attention.planes import AT_ORIGIN, CameraPose, Screen
from gazesdk.attention.zones import Lens, Zone
from gazesdk.errors import InputError
from gazesdk.preprocess.spec import Strict
from gazesdk.results import Gaze

Seconds = Annotated[float, Meta(ge=0, le=86400)]
Degrees = Annotated[float, Meta(ge=0, le=45)]


class Timing(Strict, frozen=True):
    """The thresholds of events. docs/events.md says what each one does."""

    settle_s: Seconds = 0.15
    margin_deg: Degrees = 2.0
    dwell_s: Seconds = 1.0
    eyes_closed_s: Seconds = 0.5
    eyes_hidden_s: Seconds = 1.0
    turned_away_s: Seconds = 1.0
    face_lost_s: Seconds = 0.5
    fixation_s: Seconds = 0.15
    fixation_deg: Degrees = 3.0


@dataclass(frozen=True)
class Scene:
    """Without zones of your own there is one, named `camera`."""

    zones: Sequence[Zone] = (Zone("camera", Lens()),)
    screen: Screen | None = None
    pose: CameraPose = AT_ORIGIN
    timing: Timing = field(default_factory=Timing)

    def __post_init__(self) -> None:
        for name, count in Counter(zone.name for zone in self.zones).items():
            if count > 1:
                raise InputError(f"{count} zones have the `name` {name!r}; expected each name once")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Scene":
        """Read a zone file (TOML)."""
        from gazesdk.attention.scene_file import read_scene

        return read_scene(path)

    def zones_hit(self, gaze: Gaze | None) -> list[str]:
        """The zones that one gaze falls in. For video, `Monitor` gives answers that hold still."""
        return [zone.name for zone in self.zones if gaze and zone.shape.miss_deg(gaze) == 0]
