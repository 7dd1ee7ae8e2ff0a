"""Which face is whose, after it has been hidden or has crossed another.

The follower keeps ids from frame to frame by itself. This is for when it lets go.
"""

from collections.abc import Sequence
from itertools import combinations
from math import inf, log
from typing import NamedTuple, TypeAlias

import numpy as np

from gazesdk._native import cut_patches
from gazesdk.arrays import Pixels
from gazesdk.clock import MEMORY_S
from gazesdk.tracking.smoothing import FaceSmoother

Box: TypeAlias = Sequence[float]

_LOOK_PX = 8
# What each difference must reach to rule a match out alone.
_REACH_SIZES, _REACH_SIZES_PER_S, _MAX_REACH_SIZES = 2.0, 2.5, 5.0
_LOG_SIZE_RATIO = 0.7
_LOOK_DIFFERENCE = 0.6


class Glimpse(NamedTuple):
    """Where a face was, and a few pixels of how it looked."""

    time_s: float
    centre_px: complex
    size_px: float
    look: Pixels


def glimpse(image: Pixels, box: Box, time_s: float) -> Glimpse:
    centre_px, size_px = _place(box)
    x, y, reach_px = centre_px.real, centre_px.imag, size_px / 3
    corners = [(x + i * reach_px, y + j * reach_px, 1.0) for j in (-1, 1) for i in (-1, 1)]
    look = np.empty((1, 1, _LOOK_PX, _LOOK_PX, 1 if image.ndim == 2 else 3), np.uint8)
    cut_patches(image, np.array([[corners]]), [look])
    return Glimpse(time_s, centre_px, size_px, look)


class Track:
    """One person. `last` is the latest glimpse of them apart from other faces."""

    __slots__ = ("id", "last", "lost_s", "smoother", "velocity_px_s")

    def __init__(self, track_id: int, first: Glimpse) -> None:
        self.id, self.last = track_id, first
        self.velocity_px_s = 0j
        self.lost_s = inf
        self.smoother = FaceSmoother()

    def remember(self, seen: Glimpse) -> None:
        if (elapsed_s := seen.time_s - self.last.time_s) > 0.1:
            self.velocity_px_s = (seen.centre_px - self.last.centre_px) / elapsed_s
            self.last = seen

    def rescale(self, x: float, y: float) -> None:
        """Carry the memory over to a frame of another size."""
        centre_px = complex(self.last.centre_px.real * x, self.last.centre_px.imag * y)
        self.last = self.last._replace(centre_px=centre_px, size_px=self.last.size_px * min(x, y))
        self.velocity_px_s *= x

    def mismatch(self, seen: Glimpse) -> float:
        """Below 1 if this may be the same person."""
        last = self.last
        elapsed_s = min(seen.time_s - last.time_s, MEMORY_S)
        moved_px = seen.centre_px - last.centre_px
        # Most people keep going while they are hidden; some stop.
        off_px = min(
            abs(moved_px - self.velocity_px_s * elapsed_s), abs(moved_px) + last.size_px / 2
        )
        reach = min(_REACH_SIZES + _REACH_SIZES_PER_S * elapsed_s, _MAX_REACH_SIZES)
        difference = np.log((seen.look + 16.0) / (last.look + 16.0))
        # Half of a change in brightness is put down to the camera's exposure.
        look = float(np.abs(difference - difference.mean() / 2).mean())
        return (
            (off_px / last.size_px / reach) ** 2
            + (log(seen.size_px / last.size_px) / _LOG_SIZE_RATIO) ** 2
            + (look / _LOOK_DIFFERENCE) ** 2
        )


class Identities:
    """The people who were lost lately, and the next unused id."""

    def __init__(self) -> None:
        self.lost: list[Track] = []
        self._next_id = 1

    def lose(self, track: Track, time_s: float) -> None:
        track.lost_s = time_s
        self.lost.append(track)

    def identify(self, glimpses: list[Glimpse], time_s: float) -> list[Track]:
        """A track for each glimpse: a lost one, the likeliest pairs first, or else a new one."""
        self.lost = lost = [track for track in self.lost if time_s - track.lost_s <= MEMORY_S]
        pairs = [
            (track.mismatch(seen), row, track.id, track)
            for row, seen in enumerate(glimpses)
            for track in lost
        ]
        found: dict[int, Track] = {}
        for mismatch, row, _, track in sorted(pairs):
            if mismatch < 1 and row not in found and track in lost:
                found[row] = track
                lost.remove(track)
        for row, seen in enumerate(glimpses):
            if row not in found:
                found[row] = Track(self._next_id, seen)
                self._next_id += 1
        return [found[row] for row in range(len(glimpses))]


def close_pairs(boxes: Sequence[Box], sizes: float) -> list[tuple[int, int]]:
    """The pairs of boxes whose centres are closer than this share of their mean size."""
    places = enumerate(map(_place, boxes))
    return [
        (a, b)
        for (a, (centre_a, size_a)), (b, (centre_b, size_b)) in combinations(places, 2)
        if abs(centre_a - centre_b) < sizes * (size_a + size_b) / 2
    ]


def _place(box: Box) -> tuple[complex, float]:
    x, y, width, height = box
    return complex(x + width / 2, y + height / 2), max((width + height) / 2, 1.0)
