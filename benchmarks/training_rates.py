"""Samples a second of the renderer, the loader and the default network's training step."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.report import Row
from benchmarks.timing import best_seconds
from training.assets.folder import HELD_OUT_RENDERS
from training.default_gaze.network import DefaultGaze
from training.default_gaze.task import GazeTask
from training.hardware import training_device
from training.schedule import Schedule
from training.stepper import Stepper
from training.synthetic.face_set import FaceSet
from training.synthetic.rendered_faces import rendered_faces

_FACES = 96


def measure(assets: Path, rounds: int) -> Iterator[Row]:
    faces, rng, device = (
        FaceSet(assets / HELD_OUT_RENDERS),
        np.random.default_rng(0),
        training_device(),
    )
    task, renders = GazeTask([(faces, _FACES)], faces), rendered_faces(assets, True, 0)
    stepper = Stepper(DefaultGaze(), task, Schedule(steps=1, muon_rate=0.01), device)
    batch = task.batch(0, rng)
    calls = {
        "rendering": lambda: list(islice(renders, _FACES)),
        "loading and augmenting": lambda: task.batch(0, rng),
        "training step": lambda: stepper.step(0, batch),
    }
    yield {f"{name}, faces/s": _FACES / s for name, s in best_seconds(calls, 3 * rounds).items()}
