"""Steps replayed as one CUDA graph: launching a small network's kernels outlasts running them."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from training import hardware
from training.schedule import Schedule
from training.stepper import Stepper, Task

_EAGER_STEPS = 3  # optimisers and libraries allocate at first, which a capture must not see


def make_stepper(
    network: nn.Module, task: Task, schedule: Schedule, device: torch.device
) -> Stepper:
    replayed = (
        getattr(task, "replayable", False)
        and device.type == "cuda"
        and hardware.process_count() == 1
        and hardware.fast_precision(device) != torch.float16  # its scaler reads values back
    )
    return (ReplayedStepper if replayed else Stepper)(network, task, schedule, device)


class ReplayedStepper(Stepper):
    def __init__(
        self, network: nn.Module, task: Task, schedule: Schedule, device: torch.device
    ) -> None:
        super().__init__(network, task, schedule, device)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group.update(lr=torch.zeros((), device=device), capturable=True)
        self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        self._graph = torch.cuda.CUDAGraph()
        self._steps_taken = 0

    def _set_rate(self, group: dict[str, Any], rate: float) -> None:
        group["lr"].fill_(rate)

    def _is_usable(self, gradient_norm: Tensor) -> bool:
        """A graph cannot branch. A bad gradient ends the run at the next step's losses."""
        return True

    def _learn(self, batch: Any) -> dict[str, Tensor]:
        self._steps_taken += 1
        if self._steps_taken <= _EAGER_STEPS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                losses = super()._learn(batch)
            torch.cuda.synchronize()
            return losses
        if self._steps_taken == _EAGER_STEPS + 1:
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._batch, self._losses = batch, super()._learn(batch)
        for captured, new in zip(tree_leaves(self._batch), tree_leaves(batch), strict=True):
            captured.copy_(new)
        self._graph.replay()
        return self._losses
