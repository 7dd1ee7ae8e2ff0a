"""One step of training: what a task must give, and the descent on it."""

import math
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from gazesdk.errors import GazeError
from training import hardware
from training.optimisers import make_optimisers
from training.schedule import Schedule


class Task(Protocol):
    """What a network is taught. Three members are optional:

    `frozen(network, step)` lists modules whose weights and statistics that step must not change.
    `identity` is a string; a run is not resumed by a task with another one.
    `forked` is true if its workers should be processes, not threads.
    """

    def batch(self, step: int, rng: np.random.Generator, /) -> Any:
        """This process's batch, with all randomness from `rng`. Arrays become tensors."""

    def losses(self, network: Any, batch: Any, /) -> dict[str, Tensor]:
        """Scalars, which are summed."""

    def validate(self, network: Any, /) -> dict[str, float]:
        """Called in evaluation mode, in float32 and without gradients."""


def step_generator(schedule: Schedule, step: int, stream: int) -> np.random.Generator:
    return np.random.default_rng([schedule.seed, step, hardware.process_rank(), stream])


class Stepper:
    def __init__(
        self, network: nn.Module, task: Task, schedule: Schedule, device: torch.device
    ) -> None:
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.network, self.task, self.schedule, self.device = network, task, schedule, device
        self.optimisers = make_optimisers(network, schedule)
        self.precision = hardware.fast_precision(device)
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.precision == torch.float16)
        self.frozen: list[nn.Module] | None = None

    def step(self, step: int, batch: Any) -> dict[str, float]:
        torch.manual_seed(int(step_generator(self.schedule, step, 1).integers(2**62)))
        self._freeze(step)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak_lr"] * self.schedule.rate_factor(step)
        losses = self._learn(hardware.to_device(batch, self.device))
        shown = dict(zip(losses, torch.stack([*losses.values()]).tolist(), strict=True))
        if not all(map(math.isfinite, shown.values())):
            raise GazeError(f"training diverged at step {step}: the losses are {shown}")
        return shown

    def validate(self) -> dict[str, float]:
        hardware.average_over_processes(self._moving_statistics())
        self.network.eval()
        self.frozen = None
        with torch.no_grad():
            return {name: float(value) for name, value in self.task.validate(self.network).items()}

    def _freeze(self, step: int) -> None:
        frozen = list(self.task.frozen(self.network, step)) if hasattr(self.task, "frozen") else []
        if frozen == self.frozen:
            return
        hardware.average_over_processes(self._moving_statistics() if self.frozen else ())
        self.network.train().requires_grad_(True)
        for module in frozen:
            module.eval().requires_grad_(False)
        self.frozen = frozen

    def _moving_statistics(self) -> Iterator[Tensor]:
        for module in self.network.modules():
            if module.training and getattr(module, "track_running_stats", False):
                yield from module.buffers()

    def _learn(self, batch: Any) -> dict[str, Tensor]:
        self.network.zero_grad()
        with torch.autocast(self.device.type, self.precision, self.precision != torch.float32):
            losses = {n: loss.float() for n, loss in self.task.losses(self.network, batch).items()}
        total = torch.stack([*losses.values()]).sum()
        self.scaler.scale(total).backward()  # type: ignore[no-untyped-call]
        self._descend()
        return {name: loss.detach() for name, loss in losses.items()}

    def _descend(self) -> None:
        # Averaged by hand because DistributedDataParallel fixes the trainable set when it wraps.
        learning = [weight for weight in self.network.parameters() if weight.grad is not None]
        hardware.average_over_processes(w.grad for w in learning if w.grad is not None)
        active = [
            optimiser
            for optimiser in self.optimisers
            if any(w.grad is not None for group in optimiser.param_groups for w in group["params"])
        ]
        for optimiser in active:
            self.scaler.unscale_(optimiser)
        norm = nn.utils.clip_grad_norm_(learning, self.schedule.max_gradient_norm or float("inf"))
        if norm.isfinite():  # float16 overflows now and then, and the scaler backs off
            for optimiser in active:
                optimiser.step()
        self.scaler.update()
