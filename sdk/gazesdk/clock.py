"""Time that only moves forward, from time stamps that may not."""

from math import isfinite

from gazesdk.errors import InputError

# A stamp further back than this is a seek or another video, not jitter.
REWIND_S = 0.5
# How long somebody may go unseen and still be the same person.
MEMORY_S = 2.0


def checked_time_s(time_s: float) -> float:
    try:
        if isfinite(time_s):
            return float(time_s)
    except TypeError:
        pass
    raise InputError(f"got a time stamp of {time_s!r:.60}; expected a finite number of seconds")


class Clock:
    """A stamp that repeats or goes back moves `now_s` on by the last real step."""

    def __init__(self) -> None:
        self.now_s = 0.0
        self.rewound = False
        self._stamp_s: float | None = None
        self._step_s = 1 / 30

    def advance(self, time_s: float) -> float:
        time_s = checked_time_s(time_s)
        step_s = 0.0 if self._stamp_s is None else time_s - self._stamp_s
        self._stamp_s, self.rewound = time_s, step_s < -REWIND_S
        if step_s <= 0:
            step_s = self._step_s
        elif 0.002 < step_s < REWIND_S:
            self._step_s = step_s
        # Everything is forgotten within a minute, and a wild stamp must not eat the precision.
        self.now_s += step_s if step_s < 60 else 60
        return self.now_s
