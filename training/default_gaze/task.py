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
from training.default_gaze.network import SPEC, DefaultGaze
from training.hardware import to_device
from training.synthetic.examples import Example, augmented_example, eye_pitch_rad, stack
from training.synthetic.face_set import EyeState, FaceSet

_COVERAGE = 0.68
_SIMULATED_COVERAGE = 0.72  # gives 0.68 through the follower, whose slips have longer tails
_CHOSEN_COVERAGE = 0.85  # a network agrees too well with labels that it chose itself
_UNCERTAINTY_WEIGHT, _EYE_STATE_WEIGHT, _WOBBLE_WEIGHT = 0.03, 0.08, 0.6


class GazeTask:
    """`sources` pairs each set of faces with its number in a batch. The first has true labels.

    Unsure of a pitch, a network stays near the head's. `pitch_gain` stretches the labels' vertical
    eye movements to make up for that. With `steady`, each face is shot twice, and the two
    answers must agree.
    """

    forked = True

    def __init__(
        self,
        sources: Sequence[tuple[FaceSet, int]],
        held_out: FaceSet,
        pitch_gain: float = 1,
        steady: bool = False,
    ) -> None:
        self._sources, self._pitch_gain, self._shots = sources, pitch_gain, 1 + steady
        rng = np.random.default_rng(0)
        self.validation = stack(
            [augmented_example(held_out, i, SPEC, rng) for i in range(len(held_out))]
        )

    def batch(self, step: int, rng: np.random.Generator) -> tuple[Tensors, Floats, Floats]:
        faces, angles_rad, eye_state = stack(
            [
                self._example(source, index, rng)
                for source, count in self._sources
                for index in rng.integers(len(source), size=count).tolist()
            ]
        )
        return encode(faces, SPEC), angles_rad, eye_state

    def _example(self, source: FaceSet, index: int, rng: np.random.Generator) -> Example:
        example = augmented_example(source, index, SPEC, rng, self._shots)
        example.angles_rad[:, 0] += (self._pitch_gain - 1) * eye_pitch_rad(source.truth[index])
        return example

    def losses(self, network: nn.Module, batch: Any) -> dict[str, Tensor]:
        inputs, angles_rad, eye_state = batch
        answer = network(*inputs.values())
        known = angles_rad[:, 0].isfinite()
        gap = _directions(answer["angles_rad"]) - _directions(angles_rad.nan_to_num())
        error_rad = _lengths(gap)
        # The pinball loss, whose minimum is the quantile wanted.
        excess = error_rad.detach().log() - answer["uncertainty_rad"].log()
        coverage = torch.full_like(excess, _CHOSEN_COVERAGE)
        coverage[: self._shots * self._sources[0][1]].fill_(_COVERAGE)
        pinball = torch.maximum(coverage * excess, (coverage - 1) * excess)
        surprise = nn.functional.nll_loss((answer["eye_state"] + 1e-6).log(), eye_state)
        losses = {
            "gaze": _mean_of(error_rad, known),
            "uncertainty": _UNCERTAINTY_WEIGHT * _mean_of(pinball, known),
            "eye_state": _EYE_STATE_WEIGHT * surprise,
        }
        if self._shots == 2:
            wobble_rad = _lengths(gap[0::2] - gap[1::2])
            losses["wobble"] = _WOBBLE_WEIGHT * _mean_of(wobble_rad, known[0::2])
        return losses

    def calibrate_uncertainty(self, network: DefaultGaze) -> None:
        """On new people the errors are a little larger than on those it was trained on."""
        errors_deg, stated_deg, _ = self._check(network)
        network.scale_uncertainty(
            float(np.nanquantile(errors_deg / stated_deg, _SIMULATED_COVERAGE))
        )

    def _check(self, network: nn.Module) -> tuple[Floats, Floats, Floats]:
        """Errors, which are NaN unless the eyes are open; uncertainties; and who is answered."""
        answer = predict(network, self.validation.faces)
        directions = map(to_directions, (answer["angles_rad"], self.validation.angles_rad))
        said_open = answer["eye_state"].argmax(1) == EyeState.open
        return separation_deg(*directions), np.degrees(answer["uncertainty_rad"]), said_open

    def validate(self, network: nn.Module) -> dict[str, float]:
        errors_deg, stated_deg, said_open = self._check(network)
        is_open = self.validation.eye_state == EyeState.open
        return {
            "error_deg": errors_deg[is_open].mean(),
            "within_uncertainty": (errors_deg < stated_deg)[is_open].mean(),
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


def _mean_of(values: Tensor, chosen: Tensor) -> Tensor:
    """Indexing by the mask would make the step wait for a GPU."""
    return (values * chosen).sum() / chosen.sum()


def _lengths(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(1) + 1e-5).sqrt()


def _directions(angles_rad: Tensor) -> Tensor:
    sin, cos = angles_rad.sin(), angles_rad.cos()
    return torch.stack([cos[:, 0] * sin[:, 1], sin[:, 0], cos[:, 0] * cos[:, 1]], 1)
