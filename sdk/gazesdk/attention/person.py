"""One tracked person's events: their eyes, their fixations and their visits to zones."""

from collections.abc import Iterator

from gazesdk.attention.events import Event, EventKind, Summary, ZoneSummary
from gazesdk.attention.fixations import Fixations
from gazesdk.attention.scene import Scene
from gazesdk.attention.spells import TOLERANCE_S, Spell
from gazesdk.attention.visits import Visits
from gazesdk.results import Face, Status

_SHORTEST_BLINK_S = 0.05
# Zones and fixations last through this long without a gaze, so that a blink does not end them.
_BRIDGE_S = 0.5


class Person:
    def __init__(self, track_id: int, scene: Scene, time_s: float) -> None:
        timing = scene.timing
        self._id = track_id
        self._first_s = self.last_s = time_s
        self._seen_s = self._gaze_s = self._closed_s = 0.0
        self._blinks = 0
        self._blind_since_s: float | None = None
        self.visits = Visits(track_id, scene, time_s)
        self._fixations = Fixations(track_id, timing)
        # A status of None is a frame without the face.
        self._alarms = [
            (status, Spell(on_s, timing.settle_s), start, end)
            for status, on_s, start, end in (
                (
                    Status.eyes_closed,
                    timing.eyes_closed_s,
                    EventKind.eyes_closed,
                    EventKind.eyes_opened,
                ),
                (
                    Status.eyes_hidden,
                    timing.eyes_hidden_s,
                    EventKind.eyes_hidden,
                    EventKind.eyes_visible,
                ),
                (
                    Status.turned_away,
                    timing.turned_away_s,
                    EventKind.turned_away,
                    EventKind.turned_back,
                ),
                (None, timing.face_lost_s, EventKind.face_lost, EventKind.face_found),
            )
        ]

    def update(self, face: Face | None, time_s: float, step_s: float) -> Iterator[Event]:
        yield from self._watch_status(face.status if face else None, time_s, step_s)
        if face is not None:
            self.last_s = time_s
            counted_s = step_s if time_s > self._first_s else 0.0
            self._seen_s += counted_s
            self._gaze_s += counted_s if face.gaze else 0.0
            self._closed_s += counted_s if face.status is Status.eyes_closed else 0.0
        if face is not None and face.gaze is not None:
            self._blind_since_s = None
            yield from self.visits.update(face.gaze, time_s, step_s)
            yield from self._fixations.update(face.gaze, time_s)
        elif self._blind_since_s is None:
            self._blind_since_s = time_s
        elif time_s - self._blind_since_s >= _BRIDGE_S - TOLERANCE_S:
            yield from self._stop_looking(time_s)
        yield from self.visits.neglected(time_s)

    def leave(self, time_s: float) -> Iterator[Event]:
        yield from self._stop_looking(time_s)
        stay_s = self.last_s - self._first_s
        yield Event(EventKind.gone, self._id, self._first_s, stay_s, summary=self.summary())

    def summary(self) -> Summary:
        zones: dict[str, ZoneSummary] = self.visits.summaries(self.last_s)
        times_s = self._first_s, self.last_s, self._seen_s, self._gaze_s, self._closed_s
        return Summary(self._id, *times_s, self._blinks, self._fixations.count, zones)

    def _stop_looking(self, time_s: float) -> Iterator[Event]:
        yield from self.visits.end(time_s if self._blind_since_s is None else self._blind_since_s)
        yield from self._fixations.end()

    def _watch_status(self, now: Status | None, time_s: float, step_s: float) -> Iterator[Event]:
        for status, spell, start, end in self._alarms:
            if now is status:
                if spell.holds(time_s, step_s):
                    yield Event(start, self._id, spell.start_s, spell.duration_s(time_s))
            elif spell.active and not _clears(now, status):
                continue
            elif spell.fails(time_s):
                duration_s = spell.duration_s(time_s)
                if spell.on:
                    yield Event(end, self._id, spell.start_s, duration_s)
                elif status is Status.eyes_closed and duration_s >= _SHORTEST_BLINK_S:
                    self._blinks += 1
                    yield Event(EventKind.blink, self._id, spell.start_s, duration_s)


def _clears(now: Status | None, alarm: Status | None) -> bool:
    """An alarm ends on evidence: a sleeper who slumps out of view has not opened their eyes."""
    if alarm is Status.eyes_closed:
        return now is Status.ok
    if alarm is Status.eyes_hidden:
        return now in (Status.ok, Status.eyes_closed)
    return now is not None
