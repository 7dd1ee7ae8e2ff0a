"""What the estimator answers.

Everything is in the camera's frame: x right, y down, z forward. Pitch is positive up, and yaw
is positive towards image left.
"""

from dataclasses import dataclass
from enum import Enum

from gazesdk.arrays import Floats


class Status(str, Enum):
    """Whether a face has a gaze, and if not, why."""

    ok = "ok"
    too_small = "too_small"
    eyes_closed = "eyes_closed"
    eyes_hidden = "eyes_hidden"
    turned_away = "turned_away"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True, slots=True, eq=False)
class Head:
    """A head's pose. `rotation` takes head axes to camera axes; it is the identity face-on."""

    position_mm: Floats
    rotation: Floats
    pitch_deg: float
    yaw_deg: float
    roll_deg: float


@dataclass(frozen=True, slots=True, eq=False)
class Gaze:
    """A ray from between the eyes. `uncertainty_deg` holds the truth 68% of the time."""

    origin_mm: Floats
    direction: Floats
    pitch_deg: float
    yaw_deg: float
    uncertainty_deg: float


@dataclass(frozen=True, slots=True, eq=False)
class Face:
    """One face in one frame. `gaze` is None unless `status` is `ok`.

    `box` is (x, y, width, height) in pixels. `landmarks` are the eyes, the nose tip and the
    mouth corners, image-left first. `box_index` names the caller's box that held the face.
    """

    box: tuple[float, float, float, float]
    landmarks: Floats
    score: float
    head: Head
    status: Status
    gaze: Gaze | None
    track_id: int | None = None
    box_index: int | None = None
