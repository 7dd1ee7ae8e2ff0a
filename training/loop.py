"""The one training loop: seeded per step, resumable, on a CPU, a GPU or under `torchrun`."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from gazesdk.errors import GazeError
from training import hardware
from training.ahead import made_ahead
from training.checkpoint import load_weights
from training.optimisers import make_optimisers
from training.run_folder import History, RunFolder
from training.schedule import Schedule

__all__ = ["Schedule", "Stepper", "Task", "fit"]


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


def fit(
    network: nn.Module, task: Task, schedule: Schedule, folder: Path, *, workers: int = 0
) -> History:
    """Train in place, going on from `folder`'s state if it has one.

    Returns a row for each validation: `step`, the mean of each loss as `loss_<name>`, and the
    task's figures. The network ends on the CPU in evaluation mode. `workers` make
    batches ahead, for a task whose `batch` is thread-safe.
    """
    device = hardware.training_device()
    stepper = Stepper(network, task, schedule, device)
    run = RunFolder(folder, network, stepper.optimisers, schedule, getattr(task, "identity", ""))
    first, history = run.resume()
    if first == 0:
        if schedule.start_from and not hardware.process_rank():
            load_weights(network, schedule.start_from)
        network.load_state_dict(hardware.from_first_process(_cpu_weights(network)))

    recent: dict[str, list[float]] = defaultdict(list)
    quiet = hardware.process_rank() > 0
    with tqdm(
        desc=folder.name, total=schedule.steps, initial=first, mininterval=2, disable=quiet
    ) as bar:
        for step, batch in enumerate(_batches(task, schedule, first, workers), first):
            for name, loss in stepper.step(step, batch).items():
                recent[f"loss_{name}"].append(loss)
            bar.set_postfix({name: fmean(last[-20:]) for name, last in recent.items()}, False)
            bar.update()
            done, finished = step + 1, step + 1 == schedule.steps
            if validating := finished or done % schedule.validate_every == 0:
                row = {name: fmean(losses) for name, losses in recent.items()}
                history.append({"step": done, **row, **stepper.validate()})
                recent.clear()
            if validating or done % schedule.save_every == 0:
                run.save(done, history)
            if validating and not quiet:
                bar.write("  ".join(f"{name} {value:.5g}" for name, value in history[-1].items()))
                run.write_curves(history, plot=finished and len(history) > 1)
    network.requires_grad_(True).zero_grad()
    network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    return history


def _cpu_weights(network: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.cpu() for name, tensor in network.state_dict().items()}


def _generator(schedule: Schedule, step: int, stream: int) -> np.random.Generator:
    return np.random.default_rng([schedule.seed, step, hardware.process_rank(), stream])


def _batches(task: Task, schedule: Schedule, first: int, workers: int) -> Iterator[Any]:
    def make(step: int) -> Any:
        return task.batch(step, _generator(schedule, step, 0))

    steps = range(first, schedule.steps)
    return made_ahead(make, steps, workers, getattr(task, "forked", False))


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
        torch.manual_seed(int(_generator(self.schedule, step, 1).integers(2**62)))
        self._freeze(step)
        self.network.zero_grad()
        with torch.autocast(self.device.type, self.precision, self.precision != torch.float32):
            losses = self.task.losses(self.network, hardware.to_device(batch, self.device))
        values = torch.stack([loss.float() for loss in losses.values()])
        shown = dict(zip(losses, values.tolist(), strict=True))
        if not all(map(math.isfinite, shown.values())):
            raise GazeError(f"training diverged at step {step}: the losses are {shown}")
        self.scaler.scale(values.sum()).backward()  # type: ignore[no-untyped-call]
        self._descend(step)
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

    def _descend(self, step: int) -> None:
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
                for group in optimiser.param_groups:
                    group["lr"] = group["peak_lr"] * self.schedule.rate_factor(step)
                optimiser.step()
        self.scaler.update()
