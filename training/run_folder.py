"""What a run keeps on disk: the state to resume from, and its learning curves."""

import csv
from pathlib import Path

import torch
from msgspec.structs import asdict
from torch import nn

from gazesdk.errors import InputError
from gazesdk.preprocess.spec import Strict
from training.hardware import from_first_process, process_rank
from training.schedule import Schedule
from training.tensor_files import read_tensors, set_weights, write_tensors

STATE = "state.safetensors"
History = list[dict[str, float]]
_MAY_CHANGE = {"steps", "validate_every", "save_every", "start_from"}


class Progress(Strict, frozen=True):
    step: int
    schedule: Schedule
    task: str
    history: list[dict[str, float | None]]  # JSON writes NaN as null


class RunFolder:
    def __init__(
        self,
        folder: Path,
        network: nn.Module,
        optimisers: list[torch.optim.Optimizer],
        schedule: Schedule,
        task_identity: str,
    ) -> None:
        self._path = folder / STATE
        self._network, self._optimisers = network, optimisers
        self._schedule, self._task = schedule, task_identity

    def save(self, step: int, history: History) -> None:
        if process_rank():
            return
        groups = {"network": self._network.state_dict()}
        for number, optimiser in enumerate(self._optimisers):
            groups[f"optimiser{number}"] = {
                f"{index}.{name}": value
                for index, state in optimiser.state_dict()["state"].items()
                for name, value in state.items()
            }
        rows: list[dict[str, float | None]] = [{**row} for row in history]
        write_tensors(self._path, Progress(step, self._schedule, self._task, rows), groups)

    def resume(self) -> tuple[int, History]:
        """Restore the network and optimisers. The next step is 0 if nothing was saved."""
        found = not process_rank() and self._path.exists()
        saved = from_first_process(read_tensors(self._path, Progress) if found else None)
        if saved is None:
            return 0, []
        progress, groups = saved
        self._check_same_run(progress)
        set_weights(self._network, groups["network"], self._path)
        for number, optimiser in enumerate(self._optimisers):
            restored = optimiser.state_dict()
            for key, value in groups.get(f"optimiser{number}", {}).items():
                index, name = key.split(".")
                restored["state"].setdefault(int(index), {})[name] = value
            optimiser.load_state_dict(restored)
        return progress.step, [
            {name: float("nan") if value is None else value for name, value in row.items()}
            for row in progress.history
        ]

    def _check_same_run(self, progress: Progress) -> None:
        before = {**asdict(progress.schedule), "task": progress.task}
        now = {**asdict(self._schedule), "task": self._task}
        changes = [
            f"{name} was {before[name]} and is now {now[name]}"
            for name in now
            if before[name] != now[name] and name not in _MAY_CHANGE
        ]
        if progress.step > self._schedule.steps:
            changes.append(f"it is at step {progress.step}, past {self._schedule.steps}")
        if changes:
            raise InputError(
                f"{self._path.parent} holds a different run ({'; '.join(changes)}): "
                "choose another folder, or delete it"
            )

    def write_curves(self, history: History, *, plot: bool) -> None:
        if process_rank():
            return
        names = list(dict.fromkeys(name for row in history for name in row))
        with self._path.with_name("curves.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, names)
            writer.writeheader()
            writer.writerows(history)
        if plot:
            _plot(history, names[1:], self._path.with_name("curves.png"))


def _plot(history: History, names: list[str], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 0.5 + 1.6 * len(names)))
    panels = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    for panel, name in zip(panels, names, strict=True):
        rows = [row for row in history if name in row]
        panel.plot([row["step"] for row in rows], [row[name] for row in rows], ".-")
        panel.set_ylabel(name)
    panels[-1].set_xlabel("step")
    figure.savefig(path, bbox_inches="tight")
