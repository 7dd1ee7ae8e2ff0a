"""What every backend offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from gazesdk.arrays import Tensors
from gazesdk.manifest import NetworkRecord, Role

Precision: TypeAlias = Literal["fp32", "fp16", "int8"]
PRECISIONS: tuple[Precision, ...] = get_args(Precision)

MAX_BATCH = 32  # more rows go in pieces, which bounds memory


class Runner(ABC):
    """One network on one device. It may be called from several threads."""

    def __init__(self, record: NetworkRecord, precision: Precision) -> None:
        self.precision = precision
        self._record = record
        self._first_input = next(iter(record.inputs))
        self._max_batch = record.inputs[self._first_input].shape[0] or MAX_BATCH

    def run(self, inputs: Tensors) -> Tensors:
        """Fresh output arrays, for any number of rows."""
        rows = len(inputs[self._first_input])
        if 0 < rows <= self._max_batch:
            return self._run(inputs)
        if rows == 0:
            return {
                name: np.empty([0, *(side or 0 for side in kind.shape[1:])], kind.dtype)
                for name, kind in self._record.outputs.items()
            }
        pieces = [
            self._run({name: rows[at : at + self._max_batch] for name, rows in inputs.items()})
            for at in range(0, rows, self._max_batch)
        ]
        return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}

    def input_buffers(self, batch: int) -> Tensors | None:
        """Arrays to fill and pass to one `run`, which spares a copy; None if it would not."""
        return None

    @abstractmethod
    def _run(self, inputs: Tensors) -> Tensors: ...

    @abstractmethod
    def close(self) -> None: ...


@dataclass
class Backend:
    """`reason` says why this backend is the one in use."""

    name: str
    runners: dict[Role, Runner]
    reason: str = "it was asked for"

    def close(self) -> None:
        for runner in self.runners.values():
            runner.close()
