"""What each network of a bundle is fed when the pipeline runs on a user's own pictures."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from gazesdk.arrays import Tensors
from gazesdk.backends import Runner, open_backend
from gazesdk.bundle import Bundle, Network
from gazesdk.errors import InputError
from gazesdk.geometry.camera import Camera
from gazesdk.manifest import Role
from gazesdk.media.pictures import read_picture
from gazesdk.media.sources import is_picture, media_files
from gazesdk.pipeline import Pipeline

_MOST_PICTURES = 200
_MOST_ROWS = 512
_MOST_DETECTOR_INPUTS = 32


class _Recorder(Runner):
    def __init__(self, network: Network, runner: Runner) -> None:
        super().__init__(network.record, runner.precision)
        self._runner = runner
        self.batches: list[Tensors] = []

    def _run(self, inputs: Tensors) -> Tensors:
        self.batches.append(inputs)
        return self._runner.run(inputs)

    def close(self) -> None:
        self._runner.close()


def record_inputs(bundle: Bundle, folder: Path) -> dict[Role, list[Tensors]]:
    """Batches of inputs for each role, from pictures spread evenly over the folder."""
    paths = [path for path in media_files(folder) if is_picture(path)]
    backend = open_backend("cpu:fp32", bundle)
    recorders = {
        role: _Recorder(network, backend.runners[role]) for role, network in bundle.networks.items()
    }
    backend.runners.update(recorders)
    pipeline, camera = Pipeline(bundle, backend, None), Camera()
    for index in tqdm(_spread(len(paths), _MOST_PICTURES), "calibrating", disable=None):
        image = pipeline.prepare(read_picture(paths[index]))
        pipeline.read(image, pipeline.finder.find(image), camera)
    if not recorders["gaze"].batches:
        raise InputError(
            f"no face in the {len(paths)} pictures of {folder}: nothing to calibrate on"
        )

    pictures = recorders.pop("detector").batches  # these differ in size, so they stay apart
    inputs: dict[Role, list[Tensors]] = {
        "detector": [pictures[index] for index in _spread(len(pictures), _MOST_DETECTOR_INPUTS)]
    }
    for role, recorder in recorders.items():
        columns = {
            name: np.concatenate([batch[name] for batch in recorder.batches])
            for name in recorder.batches[0]
        }
        inputs[role] = [
            {name: rows[_spread(len(rows), _MOST_ROWS)] for name, rows in columns.items()}
        ]
    return inputs


def _spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).astype(int).tolist()
