"""From tracked faces to events and summaries."""

from collections.abc import Iterable

from gazesdk.attention.events import Event, EventKind, Summary
from gazesdk.attention.person import Person
from gazesdk.attention.scene import Scene
from gazesdk.attention.spells import TOLERANCE_S
from gazesdk.clock import MEMORY_S, REWIND_S, checked_time_s
from gazesdk.errors import InputError
from gazesdk.results import Face


class Monitor:
    """Watches one tracker's faces. Call `update` for every frame, empty ones too, then `finish`.

    Time that was not watched is not counted: when the stamps rewind, or skip more than two
    seconds, everybody is `gone` and appears anew.
    """

    def __init__(self, scene: Scene | None = None) -> None:
        self.scene = scene = scene or Scene()
        # Long enough for the tracker to have forgotten them, and for their alarms to have rung.
        waits_s = [MEMORY_S, scene.timing.face_lost_s, *(zone.away_s or 0 for zone in scene.zones)]
        self._forget_s = max(waits_s) + 0.5
        self._people: dict[int, Person] = {}
        self._time_s: float | None = None
        self._nobody_since_s: float | None = None

    def update(self, faces: Iterable[Face], time_s: float) -> list[Event]:
        """The events that this frame settles."""
        time_s, present = checked_time_s(time_s), _by_track(faces)
        events = []
        if self._time_s is not None and not -REWIND_S <= time_s - self._time_s <= MEMORY_S:
            events = self.finish()
        if self._time_s is None:
            self._time_s = self._nobody_since_s = time_s
        step_s = max(time_s - self._time_s, 0.0)
        self._time_s = time_s = max(time_s, self._time_s)

        for track_id in present:
            if track_id not in self._people:
                self._people[track_id] = Person(track_id, self.scene, time_s)
                self._nobody_since_s = None
                events.append(Event(EventKind.appeared, track_id, time_s, 0.0))
        for track_id, person in list(self._people.items()):
            events += person.update(present.get(track_id), time_s, step_s)
            if time_s - person.last_s > self._forget_s:
                events += self._people.pop(track_id).leave(time_s)
        since_s = self._nobody_since_s
        if since_s is not None and time_s - since_s >= self.scene.timing.face_lost_s - TOLERANCE_S:
            events.append(Event(EventKind.face_lost, None, since_s, time_s - since_s))
            self._nobody_since_s = None
        return events

    def finish(self) -> list[Event]:
        """End the video: close open visits, and report everybody as `gone`."""
        people, time_s = self._people.values(), self._time_s or 0.0
        self._people, self._time_s = {}, None
        return [event for person in people for event in person.leave(time_s)]

    def zones(self, track_id: int | None) -> list[str]:
        """The zones that a person has entered and not left."""
        person = None if track_id is None else self._people.get(track_id)
        return person.visits.current() if person else []

    def summaries(self) -> list[Summary]:
        """So far, for those who are not yet `gone`. That event carries the final one."""
        return [person.summary() for person in self._people.values()]


def _by_track(faces: Iterable[Face]) -> dict[int, Face]:
    present = {}
    for face in faces:
        if face.track_id is None:
            raise InputError(
                "got a face without a track_id; expected those of `track` or a tracker"
            )
        present[face.track_id] = face
    return present
