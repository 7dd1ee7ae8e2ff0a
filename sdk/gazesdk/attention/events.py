"""What a `Monitor` reports."""

from dataclasses import dataclass
from enum import Enum


class EventKind(str, Enum):
    """docs/events.md says when each one comes."""

    appeared = "appeared"
    gone = "gone"
    enter = "enter"
    dwell = "dwell"
    leave = "leave"
    away = "away"
    blink = "blink"
    fixation = "fixation"
    eyes_closed = "eyes_closed"
    eyes_opened = "eyes_opened"
    eyes_hidden = "eyes_hidden"
    eyes_visible = "eyes_visible"
    turned_away = "turned_away"
    turned_back = "turned_back"
    face_lost = "face_lost"
    face_found = "face_found"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True, slots=True)
class ZoneSummary:
    visits: int = 0
    total_s: float = 0.0
    longest_s: float = 0.0
    first_s: float | None = None


@dataclass(frozen=True, slots=True)
class Summary:
    """One person's stay. `seen_s` is the time with a face, and `gaze_s` with a gaze as well."""

    track_id: int
    first_s: float
    last_s: float
    seen_s: float
    gaze_s: float
    eyes_closed_s: float
    blinks: int
    fixations: int
    zones: dict[str, ZoneSummary]


@dataclass(frozen=True, slots=True)
class Event:
    """Something that began at `start_s` and had lasted `duration_s` when it was reported.

    A fixation has its mean angles, in the camera's frame, and `gone` has the person's `summary`.
    `track_id` is None for a `face_lost` when nobody has been seen yet.
    """

    kind: EventKind
    track_id: int | None
    start_s: float
    duration_s: float
    zone: str | None = None
    pitch_deg: float | None = None
    yaw_deg: float | None = None
    summary: Summary | None = None
