"""The stages that a gaze network goes through, and their running."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import torch

from gazesdk.arrays import Floats
from training.assets.folder import HELD_OUT_RENDERS, RENDERS
from training.assets.portraits import Portraits
from training.default_gaze.network import DefaultGaze
from training.default_gaze.photo_labels import (
    label_by_committee,
    label_lens_lookers,
    pitch_bias_rad,
)
from training.default_gaze.task import GazeTask
from training.hardware import training_device
from training.kept_arrays import kept_array
from training.loop import Schedule, fit
from training.synthetic.face_set import FaceSet, write_faces
from training.synthetic.reposed_photos import reposed_photos

_CENTRING_PORTRAITS = 6000


class Stage(NamedTuple):
    """Without `labels`, a stage makes its `photos` from the last one's labels.

    New labels come from the network as the last stage left it, alone or in a committee.
    """

    name: str
    steps: int
    rate_share: float
    renders_a_batch: int
    photos_a_batch: int = 0
    photos: int = 0
    labels: Literal["lens", "committee"] | None = None
    lowered_share: float = 0
    pitch_gain: float = 1
    steady: bool = False


class Finished(NamedTuple):
    """The network after a stage, with the stage's task and its error on held-out renders."""

    network: DefaultGaze
    task: GazeTask
    error_deg: float


@dataclass(frozen=True)
class StagedRun:
    """`length` scales every stage. `advisers` sit on the network's committee."""

    assets: Path
    output: Path
    length: float
    seed: int
    workers: int
    advisers: Sequence[DefaultGaze] = ()

    def train(self, stages: Sequence[Stage]) -> Iterator[Finished]:
        torch.manual_seed(self.seed)
        network = DefaultGaze()
        renders, held_out = FaceSet(self.assets / RENDERS), FaceSet(self.assets / HELD_OUT_RENDERS)
        for number, stage in enumerate(stages):
            folder, sources = self.output / stage.name, [(renders, stage.renders_a_batch)]
            if stage.labels:
                labels = kept_array(folder / "labels.npy", partial(self._labels, network, stage))
            if stage.photos:
                samples = partial(reposed_photos, self.assets, labels, stage.lowered_share)
                write_faces(
                    folder / "faces", self._scaled(stage.photos), samples, self.workers or 1
                )
                sources.append((FaceSet(folder / "faces"), stage.photos_a_batch))
            task = GazeTask(sources, held_out, stage.pitch_gain, stage.steady)
            history = fit(
                network, task, self._schedule(stage, number), folder, workers=self.workers
            )
            if stage.pitch_gain != 1:
                self._centre(network)
            task.calibrate_uncertainty(network)
            yield Finished(network, task, history[-1]["error_deg"])

    def _labels(self, network: DefaultGaze, stage: Stage) -> Floats:
        portraits = Portraits(self.assets)
        indices = portraits.training[: self._scaled(stage.photos)]
        readers = [one.to(training_device()) for one in (network, *self.advisers)]
        if stage.labels == "committee":
            return label_by_committee(readers, portraits, indices)
        return label_lens_lookers(readers[0], portraits, indices)

    def _centre(self, network: DefaultGaze) -> None:
        """Stretched labels raise the mean pitch on real faces, whose heads mostly tilt down."""
        portraits = Portraits(self.assets)
        indices = portraits.training[:_CENTRING_PORTRAITS]
        network.shift_pitch(-pitch_bias_rad(network, portraits, indices))

    def _schedule(self, stage: Stage, number: int) -> Schedule:
        return Schedule(
            steps=self._scaled(stage.steps),
            seed=self.seed * 100 + number,
            rate=0.003 * stage.rate_share,
            muon_rate=0.015 * stage.rate_share,
            weight_decay=0.02,
            warmup_steps=30,
            max_gradient_norm=2,
            validate_every=1000,
            save_every=250,
        )

    def _scaled(self, count: int) -> int:
        return math.ceil(count * self.length)
