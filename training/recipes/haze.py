"""HAZE-Net's training: each module alone, then the two in turn."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import asdict

from gazesdk.arrays import Floats
from gazesdk.preprocess.encode import encode
from gazesdk.preprocess.spec import GazeSpec, Strict
from gazesdk.preprocess.warp import NormalisedFaces
from training.datasets.gaze_set import GazeSet
from training.datasets.splits import Split
from training.hardware import training_device
from training.loop import Schedule, fit
from training.models.face_patch import FACE, resized
from training.models.haze_net import HazeNet
from training.models.names import HAZE_LITE
from training.recipes.feed import Batch, Feed
from training.recipes.haze_tasks import AlternatingTask, GazeModuleTask, SuperResolutionTask
from training.recipes.run import Run, Trained
from training.recipes.shrinking import matlab_bicubic, realistic
from training.settings import Count, Share, Weight

_GAZE_SETTINGS = {"branches", "backbone_width", "towers", "head_widths"}
_SR_SETTINGS = {"sr_widths", "hfabs", "main_rcabs", "high_rcabs", "sr_high_pass", "global_skip"}


class HazePlan(Strict, frozen=True):
    """`sr_share` of each alternating epoch is phase 1. `muon_gain` times a rate is Muon's."""

    sr_epochs: Count = 100
    gaze_epochs: Count = 100
    alternating_epochs: Count = 100
    batch_size: Annotated[int, Meta(ge=2, le=4096)] = 80
    rate: Weight = 1e-4
    alternating_rate: Weight = 1e-5
    muon_gain: Weight = 0.0
    weight_decay: Weight = 0.0
    alpha: Weight = 0.1
    sr_share: Share = 0.5
    squared_loss: bool = True
    degradation: Literal["bicubic", "realistic"] = "realistic"


def usual_plan(name: str) -> HazePlan:
    if name != HAZE_LITE:
        return HazePlan()
    return HazePlan(2, 4, 12, 96, 3e-3, 2e-3, muon_gain=5, weight_decay=0.02, sr_share=0.1)


def train(
    name: str, options: dict[str, Any], plan: HazePlan, data: GazeSet, split: Split, run: Run
) -> Trained:
    haze = run.new_network(name, options, data)

    def make(indices: Floats, rng: np.random.Generator) -> Batch:
        cut = data.cut(indices, sharp_spec(haze))
        return shrunk_batch(cut.faces, cut.angles_rad, haze, plan, rng)

    feeds = [Feed(make, part, plan.batch_size, run.seed) for part in split]
    return train_phases(haze, plan, feeds, run, data.name)


def sharp_spec(haze: HazeNet) -> GazeSpec:
    return resized(haze.spec, haze.settings.input_px * haze.settings.scale)


def shrunk_batch(
    sharp: NormalisedFaces,
    angles_rad: Floats,
    haze: HazeNet,
    plan: HazePlan,
    rng: np.random.Generator,
) -> Batch:
    inputs, small_px = encode(sharp, sharp_spec(haze)), haze.settings.input_px
    pixels = inputs[FACE]
    if plan.degradation == "bicubic":
        inputs[FACE] = matlab_bicubic(pixels, small_px)
    else:
        inputs[FACE] = realistic(pixels, small_px, rng)
    return Batch(inputs, angles_rad, pixels)


def train_phases(
    haze: HazeNet, plan: HazePlan, feeds: Sequence[Feed], run: Run, data_name: str
) -> Trained:
    """`feeds` are training, validation and test. The last epoch is kept."""
    training, validation, test = feeds
    settings, device = asdict(haze.settings), training_device()
    common = data_name, training.identity, plan.degradation, plan.rate, plan.muon_gain

    def run_phase(module: Any, task: Any, folder: Any, epochs: int, rate: float) -> None:
        if not epochs:
            return
        haze.to(device)
        schedule = Schedule(
            steps=epochs * training.steps_per_epoch,
            seed=run.seed,
            rate=rate,
            muon_rate=rate * plan.muon_gain or None,
            weight_decay=plan.weight_decay,
            decay="cosine",
            decay_fraction=1.0,
            validate_every=training.steps_per_epoch,
            save_every=500,
        )
        fit(module, task, schedule, folder, workers=run.workers)

    def without(names: set[str]) -> dict[str, Any]:
        return {name: value for name, value in settings.items() if name not in names}

    if haze.settings.enlarger == "learned":
        folder, identity = run.phase("sr", *common, plan.sr_epochs, without(_GAZE_SETTINGS))
        sr = SuperResolutionTask(haze, training, validation, identity)
        run_phase(haze.enlarger, sr, folder, plan.sr_epochs, plan.rate)

    # Whatever enlarges them later, the gaze module starts on the same sharp faces.
    own = without(_SR_SETTINGS) | {"enlarger": haze.settings.enlarger != "none"}
    folder, identity = run.phase("gaze", *common, plan.gaze_epochs, plan.squared_loss, own)
    gaze = GazeModuleTask(haze, training, validation, identity, plan.squared_loss)
    run_phase(haze.gaze, gaze, folder, plan.gaze_epochs, plan.rate)

    folder, identity = run.phase("alternating", *common, plan, settings)
    both = AlternatingTask(
        haze, training, validation, identity, plan.alpha, plan.sr_share, plan.squared_loss
    )
    if haze.settings.enlarger != "none":
        run_phase(haze, both, folder, plan.alternating_epochs, plan.alternating_rate)

    haze.to(device).eval()
    figures = both.score(test)
    return Trained(haze.cpu(), training, figures)
