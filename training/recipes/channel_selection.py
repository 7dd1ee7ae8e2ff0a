"""The thesis's three phases: train on many people, calibrate to one, infer a face at a time."""

import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
from msgspec import Meta
from msgspec.structs import replace
from torch import Tensor, nn

from gazesdk.arrays import Floats
from gazesdk.preprocess.encode import encode
from gazesdk.preprocess.spec import Strict
from training.checkpoint import load_weights
from training.datasets.gaze_set import GazeSet
from training.datasets.splits import Split, draw
from training.hardware import process_rank, training_device
from training.loop import Schedule, fit
from training.models.channel_net import ChannelNet
from training.recipes.feed import Feed, plain_batches
from training.recipes.run import Run, Trained
from training.recipes.scoring import mean_error_deg, on_device_of
from training.settings import Size, Weight
from training.tensor_files import read_tensors, write_tensors

_BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d)
_WARM_UP_FACES = 10


class ChannelPlan(Strict, frozen=True):
    epochs: Size = 20
    batch_size: Annotated[int, Meta(ge=2, le=4096)] = 32
    rate: Weight = 1e-4
    gate_penalty: Weight = 2e-5
    calibration_faces: Annotated[int, Meta(ge=2, le=100_000)] = 100
    calibration_epochs: Size = 100


class AngleTask:
    """Mean L1 on the angles, and a price on each open gate."""

    def __init__(self, training: Feed, validation: Feed, plan: ChannelPlan, identity: str) -> None:
        self.batch, self.identity = training.batch, identity
        self._validation, self._gate_penalty = validation, plan.gate_penalty
        self._since_s = time.perf_counter()

    def losses(self, network: nn.Module, batch: Any) -> dict[str, Tensor]:
        if isinstance(network, ChannelNet):
            angles_rad, gates = network.angles_and_gates(*batch.inputs.values())
        else:
            angles_rad, gates = network(*batch.inputs.values())["angles_rad"], None
        losses = {"angles": nn.functional.l1_loss(angles_rad.float(), batch.angles_rad)}
        if gates is not None:
            losses["gates"] = self._gate_penalty * gates.sum(1).mean()
        return losses

    def validate(self, network: nn.Module) -> dict[str, float]:
        """Times go into the curves, so that they add up over a run that was resumed."""
        error_deg = mean_error_deg(network, self._validation)
        since_s, self._since_s = self._since_s, time.perf_counter()
        return {"error_deg": error_deg, "seconds": self._since_s - since_s}


class BestKeepingTask(AngleTask):
    def keep_best_in(self, path: Path) -> None:
        self._path = path
        self._best_deg = read_tensors(path, float)[0] if path.exists() else float("inf")

    def validate(self, network: nn.Module) -> dict[str, float]:
        figures = super().validate(network)
        if figures["error_deg"] < self._best_deg and not process_rank():
            self._best_deg = figures["error_deg"]
            write_tensors(self._path, self._best_deg, {"network": network.state_dict()})
        return figures


class CalibrationTask(AngleTask):
    def frozen(self, network: nn.Module, step: int) -> list[nn.Module]:
        return [module for module in network.modules() if isinstance(module, _BATCH_NORMS)]


def train(
    name: str, options: dict[str, Any], plan: ChannelPlan, data: GazeSet, split: Split, run: Run
) -> Trained:
    """Keeps the epoch that is best on other frames of the training people."""
    network = run.new_network(name, options, data)
    make = plain_batches(data, network.spec)
    training, validation, test = (Feed(make, part, plan.batch_size, run.seed) for part in split)
    settings = name, network.settings, plan.gate_penalty, data.name, training.identity
    folder, identity = run.phase("train", *settings, *([plan] if run.shared else []))
    task = BestKeepingTask(training, validation, plan, identity)
    task.keep_best_in(best := folder / "best.safetensors")
    schedule = _schedule(plan, run, plan.epochs, training)
    history = fit(network, task, schedule, folder, workers=run.workers)
    if not process_rank():
        load_weights(network, best)
    figures = {
        "training_s": sum(row["seconds"] for row in history),
        "validation_deg": min(row["error_deg"] for row in history),
        "error_deg": _error_deg(network, test),
    }
    return Trained(network, training, figures)


def calibrate(network: Any, plan: ChannelPlan, data: GazeSet, faces: Floats, run: Run) -> Trained:
    """Fine-tune on some of one person's faces and score on the others, which choose nothing."""
    count = max(1, min(plan.calibration_faces, len(faces) * 4 // 5))
    make = plain_batches(data, network.spec)
    training, test = (
        Feed(make, part, plan.batch_size, run.seed) for part in draw(data, faces, count, run.seed)
    )
    before_deg = _error_deg(network, test)
    folder, identity = run.phase("calibrate", plan, training.identity)
    schedule = _schedule(plan, run, plan.calibration_epochs, training)
    schedule = replace(schedule, validate_every=schedule.steps)
    task = CalibrationTask(training, test, plan, identity)
    (last,) = fit(network, task, schedule, folder, workers=run.workers)
    figures = {
        "uncalibrated_deg": before_deg,
        "calibration_s": last["seconds"],
        "error_deg": last["error_deg"],
    }
    return Trained(network, training, figures)


@torch.no_grad()
def faces_per_second(network: Any, data: GazeSet, faces: Floats) -> float:
    """A face at a time in eager PyTorch, from the normalised picture: the DCT is included."""
    network.to(training_device())
    times_s = []
    for index in np.r_[faces[:_WARM_UP_FACES], faces]:
        picture = data.cut([index], network.spec).faces
        start_s = time.perf_counter()
        network(*on_device_of(network, encode(picture, network.spec)).values())["angles_rad"].cpu()
        times_s.append(time.perf_counter() - start_s)
    network.cpu()
    return len(faces) / sum(times_s[-len(faces) :])


def _error_deg(network: nn.Module, feed: Feed) -> float:
    error_deg = mean_error_deg(network.to(training_device()).eval(), feed)
    network.cpu()
    return error_deg


def _schedule(plan: ChannelPlan, run: Run, epochs: int, feed: Feed) -> Schedule:
    return Schedule(
        steps=epochs * feed.steps_per_epoch,
        seed=run.seed,
        rate=plan.rate,
        decay="none",
        validate_every=feed.steps_per_epoch,
        save_every=1000,
    )
