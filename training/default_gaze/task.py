"""What the default network is taught, and how it is checked on held-out faces."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gazesdk.arrays import Floats, Tensors
from gazesdk.geometry.directions import separation_deg, to_directions
from gazesdk.preprocess.encode import encode
from gazesdk.preprocess.warp import NormalisedFaces
from training.default_gaze.network import SPEC
from training.hardware import to_device
from training.synthetic.examples import augmented_example, stack
from training.synthetic.face_set import EyeState, FaceSet

_COVERAGE = 0.68
_UNCERTAINTY_WEIGHT, _EYE_STATE_WEIGHT = 0.03, 0.05


class GazeTask:
    """`sources` pairs each set of faces with its number in a batch."""

    def __init__(self, sources: Sequence[tuple[FaceSet, int]], held_out: FaceSet) -> None:
        self._sources = sources
        rng = np.random.default_rng(0)
        self.validation = stack(
            [augmented_example(held_out, i, SPEC, rng) for i in range(len(held_out))]
        )

    def batch(self, step: int, rng: np.random.Generator) -> tuple[Tensors, Floats, Floats]:
        faces, angles_rad, eye_state = stack(
            [
                augmented_example(source, index, SPEC, rng)
                for source, count in self._sources
                for index in rng.integers(len(source), size=count)
            ]
        )
        return encode(faces, SPEC), angles_rad, eye_state

    def losses(self, network: nn.Module, batch: Any) -> dict[str, Tensor]:
        inputs, angles_rad, eye_state = batch
        answer = network(*inputs.values())
        known = angles_rad[:, 0].isfinite()
        gap = _directions(answer["angles_rad"][known]) - _directions(angles_rad[known])
        error_rad = (gap.square().sum(1) + 1e-5).sqrt()
        # The pinball loss, whose minimum is the quantile wanted.
        excess = error_rad.detach().log() - answer["uncertainty_rad"][known].log()
        pinball = torch.maximum(_COVERAGE * excess, (_COVERAGE - 1) * excess)
        surprise = nn.functional.nll_loss((answer["eye_state"] + 1e-6).log(), eye_state)
        return {
            "gaze": error_rad.mean(),
            "uncertainty": _UNCERTAINTY_WEIGHT * pinball.mean(),
            "eye_state": _EYE_STATE_WEIGHT * surprise,
        }

    def validate(self, network: nn.Module) -> dict[str, float]:
        faces, truth_rad, eye_state = self.validation
        answer, is_open = predict(network, faces), eye_state == EyeState.open
        angles_rad, truth_rad = answer["angles_rad"][is_open], truth_rad[is_open]
        errors_deg = separation_deg(to_directions(angles_rad), to_directions(truth_rad))
        said_open = answer["eye_state"].argmax(1) == EyeState.open
        return {
            "error_deg": errors_deg.mean(),
            "within_uncertainty": np.mean(
                errors_deg < np.degrees(answer["uncertainty_rad"][is_open])
            ),
            "open_answered": said_open[is_open].mean(),
            "others_answered": said_open[~is_open].mean(),
        }


@torch.no_grad()
def predict(network: nn.Module, faces: NormalisedFaces) -> Tensors:
    inputs = to_device(encode(faces, SPEC), next(network.parameters()).device)
    chunks = [
        network(*chunk) for chunk in zip(*(x.split(128) for x in inputs.values()), strict=True)
    ]
    return {name: torch.cat([chunk[name] for chunk in chunks]).cpu().numpy() for name in chunks[0]}


def _directions(angles_rad: Tensor) -> Tensor:
    sin, cos = angles_rad.sin(), angles_rad.cos()
    return torch.stack([cos[:, 0] * sin[:, 1], sin[:, 0], cos[:, 0] * cos[:, 1]], 1)
