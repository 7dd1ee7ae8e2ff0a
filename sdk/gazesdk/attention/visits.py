"""One person's visits to the zones."""

from collections.abc import Iterator
from math import inf

from gazesdk.attention.events import Event, EventKind, ZoneSummary
from gazesdk.attention.scene import Scene, Timing
from gazesdk.attention.spells import TOLERANCE_S, Spell
from gazesdk.attention.zones import Zone
from gazesdk.results import Gaze


class _Watch:
    """The state of one zone."""

    def __init__(self, zone: Zone, timing: Timing, time_s: float) -> None:
        self.zone, self.spell = zone, Spell(timing.settle_s, timing.settle_s)
        self.dwell_s = timing.dwell_s if zone.dwell_s is None else zone.dwell_s
        self.dwelt = False
        self.left_s = time_s  # infinite during a visit, and once `away` has been reported
        self.past = ZoneSummary()

    def with_this_visit(self, time_s: float) -> ZoneSummary:
        past, duration_s = self.past, self.spell.duration_s(time_s)
        first_s = self.spell.start_s if past.first_s is None else past.first_s
        longest_s = max(past.longest_s, duration_s)
        return ZoneSummary(past.visits + 1, past.total_s + duration_s, longest_s, first_s)


class Visits:
    def __init__(self, track_id: int, scene: Scene, time_s: float) -> None:
        self._id, self._margin_deg = track_id, scene.timing.margin_deg
        self._watches = [_Watch(zone, scene.timing, time_s) for zone in scene.zones]

    def current(self) -> list[str]:
        return [watch.zone.name for watch in self._watches if watch.spell.active]

    def summaries(self, time_s: float) -> dict[str, ZoneSummary]:
        return {
            watch.zone.name: watch.with_this_visit(time_s) if watch.spell.active else watch.past
            for watch in self._watches
        }

    def update(self, gaze: Gaze, time_s: float, step_s: float) -> Iterator[Event]:
        misses = [(watch, watch.zone.shape.miss_deg(gaze)) for watch in self._watches]
        # While a zone keeps the gaze by its margin, a neighbour cannot have it as well.
        in_margin = any(
            watch.spell.active and 0 < miss <= self._margin_deg for watch, miss in misses
        )
        inside = []
        for watch, miss_deg in misses:
            if miss_deg <= self._margin_deg if watch.spell.active else not (miss_deg or in_margin):
                inside.append(watch)
            elif watch.spell.fails(time_s) and watch.spell.on:
                yield self._leave(watch, time_s)
        for watch in inside:
            if watch.spell.holds(time_s, step_s):
                watch.dwelt, watch.left_s = False, inf
                yield self._event(EventKind.enter, watch, time_s)
            due = watch.spell.duration_s(time_s) >= watch.dwell_s - TOLERANCE_S
            if due and watch.spell.on and not watch.dwelt:
                watch.dwelt = True
                yield self._event(EventKind.dwell, watch, time_s)

    def end(self, time_s: float) -> Iterator[Event]:
        for watch in self._watches:
            if watch.spell.fails(time_s, at_once=True) and watch.spell.on:
                yield self._leave(watch, time_s)

    def neglected(self, time_s: float) -> Iterator[Event]:
        for watch in self._watches:
            away_s = time_s - watch.left_s
            if watch.zone.away_s is not None and away_s >= watch.zone.away_s - TOLERANCE_S:
                yield Event(EventKind.away, self._id, watch.left_s, away_s, watch.zone.name)
                watch.left_s = inf

    def _leave(self, watch: _Watch, time_s: float) -> Event:
        watch.past, watch.left_s = watch.with_this_visit(time_s), watch.spell.end_s
        return self._event(EventKind.leave, watch, time_s)

    def _event(self, kind: EventKind, watch: _Watch, time_s: float) -> Event:
        spell = watch.spell
        return Event(kind, self._id, spell.start_s, spell.duration_s(time_s), watch.zone.name)
