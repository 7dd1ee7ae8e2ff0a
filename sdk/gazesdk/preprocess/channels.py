"""DCT channels: 64 x plane + 8 x vertical frequency + horizontal frequency; planes Y, Cb, Cr."""

import operator
import reprlib
from collections.abc import Iterable
from itertools import islice
from typing import TypeAlias

from gazesdk.errors import InputError

Channels: TypeAlias = str | Iterable[int]

CHANNEL_COUNT = 192


def _lowest(diagonals: int) -> tuple[int, ...]:
    return tuple(index for index in range(64) if index // 8 + index % 8 < diagonals)


def _planes(luma: Iterable[int], chroma: tuple[int, ...]) -> tuple[int, ...]:
    return (*luma, *(64 * plane + index for plane in (1, 2) for index in chroma))


# The frequency-domain gaze paper's selections.
SELECTIONS: dict[str, tuple[int, ...]] = {
    "FD0": tuple(range(CHANNEL_COUNT)),
    "FD1": _planes(_lowest(1), _lowest(1)),
    "FD2": _planes(_lowest(2), _lowest(2)),
    "FD3": _planes(_lowest(3), _lowest(2)),
    "FD4": _planes(_lowest(4), (0, 1, 3, 8, 24)),
    "FD5": _planes(_lowest(4), _lowest(3)),
    "FD6": _planes(_lowest(5), _lowest(4)),
}


def resolve_channels(channels: Channels) -> tuple[int, ...]:
    """The indices of a named selection, or the given indices once checked."""
    try:
        if isinstance(channels, str):
            return SELECTIONS[channels.upper()]
        indices = tuple(map(operator.index, islice(channels, CHANNEL_COUNT + 1)))
    except (KeyError, TypeError):
        indices = ()
    if not 0 < len(indices) <= CHANNEL_COUNT or min(indices) < 0 or max(indices) >= CHANNEL_COUNT:
        raise InputError(
            f"got channels {reprlib.repr(channels)}; expected FD0 to FD6, "
            f"or 1 to {CHANNEL_COUNT} indices from 0 to {CHANNEL_COUNT - 1}"
        )
    return indices
