"""The one training loop: seeded per step, resumable, on a CPU, a GPU or under `torchrun`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from training import hardware
from training.ahead import made_ahead
from training.checkpoint import load_weights
from training.run_folder import History, RunFolder
from training.schedule import Schedule
from training.stepper import Stepper, Task, step_generator

__all__ = ["Schedule", "Task", "fit"]


def fit(
    network: nn.Module, task: Task, schedule: Schedule, folder: Path, *, workers: int = 0
) -> History:
    """Train in place, going on from `folder`'s state if it has one.

    Returns a row for each validation: `step`, the mean of each loss as `loss_<name>`, and the
    task's figures. The network ends on the CPU in evaluation mode. `workers` make
    batches ahead, for a task whose `batch` is thread-safe.
    """
    stepper = Stepper(network, task, schedule, hardware.training_device())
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


def _batches(task: Task, schedule: Schedule, first: int, workers: int) -> Iterator[Any]:
    def make(step: int) -> Any:
        return task.batch(step, step_generator(schedule, step, 0))

    steps = range(first, schedule.steps)
    return made_ahead(make, steps, workers, getattr(task, "forked", False))
