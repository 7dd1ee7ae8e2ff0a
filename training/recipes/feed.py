"""Batches in epochs, as a pure function of the step, so that a run resumes exactly."""

import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gazesdk.arrays import Floats, Pixels, Tensors
from gazesdk.preprocess.encode import encode
from gazesdk.preprocess.spec import GazeSpec
from training.datasets.gaze_set import GazeSet
from training.hardware import process_count, process_rank


class Batch(NamedTuple):
    inputs: Tensors
    angles_rad: Floats
    sharp: Pixels | None = None  # what super-resolution should give, shaped like an input


Maker = Callable[[Floats, np.random.Generator], Batch]


def plain_batches(data: GazeSet, spec: GazeSpec) -> Maker:
    def make(indices: Floats, rng: np.random.Generator) -> Batch:
        cut = data.cut(indices, spec)
        return Batch(encode(cut.faces, spec), cut.angles_rad)

    return make


class Feed:
    """`batch_size` is for each process."""

    def __init__(self, make: Maker, indices: Floats, batch_size: int, seed: int = 0) -> None:
        self.make, self.indices, self.seed = make, indices, seed
        self.batch_size = min(batch_size, len(indices))
        self.steps_per_epoch = -(-len(indices) // (self.batch_size * process_count()))
        checksum = zlib.crc32(np.asarray(indices, np.int64).tobytes())
        self.identity = f"{len(indices)} faces ({checksum:x}), {process_count()} x {batch_size}"

    def batch(self, step: int, rng: np.random.Generator) -> Batch:
        """An epoch's last batch is filled from its first: batch norm needs more than one face."""
        epoch, number = divmod(step, self.steps_per_epoch)
        first = (number * process_count() + process_rank()) * self.batch_size
        order = _shuffled(len(self.indices), self.seed, epoch)
        places = order.take(range(first, first + self.batch_size), mode="wrap")
        return self.make(self.indices[places], rng)

    def __iter__(self) -> Iterator[Batch]:
        """Every face once, in order, and the same each time."""
        rng = np.random.default_rng(0)
        for first in range(0, len(self.indices), self.batch_size):
            yield self.make(self.indices[first : first + self.batch_size], rng)


@lru_cache(maxsize=4)
def _shuffled(count: int, seed: int, epoch: int) -> Floats:
    return np.random.default_rng([seed, epoch]).permutation(count)
