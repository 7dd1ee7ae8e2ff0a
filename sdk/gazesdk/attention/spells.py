"""A yes or no for each frame, made into spells that do not flicker."""

from math import inf

# Time stamps are rounded, and a threshold that is a whole number of frames must not slip by one.
TOLERANCE_S = 1e-6


class Spell:
    """Is `on` once its condition has held for `on_s`, and ends when it has failed for `off_s`.

    Shorter gaps do not start the count again, so a flickering condition cannot dodge an alarm.
    `start_s` and `end_s` are when the condition itself began and ended.
    """

    __slots__ = ("_held_s", "_off_s", "_on_s", "end_s", "on", "running", "start_s")

    def __init__(self, on_s: float, off_s: float) -> None:
        self._on_s, self._off_s = on_s - TOLERANCE_S, off_s - TOLERANCE_S
        self.running = self.on = False
        self.start_s, self.end_s, self._held_s = 0.0, inf, 0.0

    def holds(self, time_s: float, step_s: float) -> bool:
        """Note a frame where the condition holds. True if that switches the spell on."""
        if self.running:
            self._held_s += step_s
        else:
            self.running, self.on, self.start_s, self._held_s = True, False, time_s, 0.0
        self.end_s = inf
        if self.on or self._held_s < self._on_s:
            return False
        self.on = True
        return True

    def fails(self, time_s: float, at_once: bool = False) -> bool:
        """Note a frame where it does not. True if that ends a spell; `on` tells how far it got."""
        if not self.running:
            return False
        self.end_s = min(self.end_s, time_s)
        self.running = not at_once and time_s - self.end_s < self._off_s
        return not self.running

    @property
    def active(self) -> bool:
        return self.running and self.on

    def duration_s(self, time_s: float) -> float:
        return min(self.end_s, time_s) - self.start_s
