"""Teaching the follower to judge a crop and to correct its place."""

import cmath

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gazesdk.arrays import Floats, Pixels, Tensors
from gazesdk.face.follower import CROP_MM_PER_PX, CROP_PX
from gazesdk.face.sightings import as_complex, as_points
from training.finding.backdrops import Backdrops
from training.finding.false_alarms import FalseAlarms, TorchRunner
from training.finding.heads import Head, Heads
from training.finding.networks import Follower
from training.finding.sketch import View, between, draw_picture, log_between, normal_point
from training.finding.spoiling import relight, soften
from training.finding.staging import decoy, stage

_FACES, _FALSE_ALARMS, _DECOYS = 58, 18, 4
_MIDDLE_PX = (CROP_PX - 1) / 2 * (1 + 1j)
_FRAME = View(_MIDDLE_PX, 1 / CROP_MM_PER_PX)
# How far off a crop may be: about what the detector, or a head that moves fast, leaves.
_SHIFT_MM, _LOG_SCALE, _ROLL_RAD = 13.0, 0.13, 0.2
_SETTLED = 0.2  # the share of those that is left after a pass or two
# Of the geometry's rows: eyes, nose, mouth corners (mm), turn, and scale and roll.
_WEIGHTS = np.array([0.5, 0.5, 0.1, 0.1, 0.1, 5, 8], np.float32)
_CHECKS = 1000


class FollowerTask:
    def __init__(
        self,
        sources: tuple[Heads, Backdrops, FalseAlarms],
        held_out: tuple[Heads, Backdrops, FalseAlarms],
    ) -> None:
        self._sources, self._held_out = sources, held_out

    def batch(self, step: int, rng: np.random.Generator) -> Tensors:
        return make_batch(rng, *self._sources)

    def losses(self, network: Follower, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        geometry, logits = network.read(batch["crops"])
        errors = torch.linalg.vector_norm(geometry[:_FACES] - batch["geometry"], dim=2)
        errors = (errors * batch["weights"]).mean(0)
        is_face = (torch.arange(len(logits), device=logits.device) < _FACES).float()
        return {
            "landmarks": errors[:5].sum(),
            "pose": errors[5:].sum(),
            "score": 4 * functional.binary_cross_entropy_with_logits(logits, is_face),
        }

    def validate(self, network: Follower) -> dict[str, float]:
        heads, backdrops, false_alarms = self._held_out
        run, rng, figures = TorchRunner(network).run, np.random.default_rng(0), {}
        meshed = [head for head in heads.photos if head.trust == 1]
        for name, checks in (("photo", meshed[:_CHECKS]), ("render", heads.renders[:_CHECKS])):
            if not checks:
                continue
            views = [_misplaced(rng, _SETTLED) for _ in checks]
            pairs = list(zip(checks, views, strict=True))
            crops = [
                draw_picture(h.picture, View(h.centre_px, h.axis), v, CROP_PX) for h, v in pairs
            ]
            answers = run({"crops": np.stack(crops)[:, None]})
            errors = np.abs(as_complex(answers["geometry"]) - [_geometry(*pair) for pair in pairs])
            figures[f"{name}_eye_mm"] = errors[:, :2].mean()
            figures[f"{name}_turn_deg"] = np.degrees(errors[:, 5].mean())
        batches = [make_batch(rng, heads, backdrops, false_alarms)["crops"] for _ in range(20)]
        spoilt = np.concatenate([run({"crops": crops[:_FACES]})["scores"] for crops in batches])
        alarms = run({"crops": false_alarms.crops[:, None]})["scores"]
        figures["spoilt_kept_at_1_false_in_200"] = (spoilt > np.quantile(alarms, 0.995)).mean()
        return figures


def make_batch(
    rng: np.random.Generator, heads: Heads, backdrops: Backdrops, false_alarms: FalseAlarms
) -> Tensors:
    """Faces first, with their labels, and then things that are not faces."""
    crops, geometry, weights = [], [], np.tile(_WEIGHTS, (_FACES, 1))
    for row in range(_FACES + _DECOYS):
        head, spread = heads.draw(rng), log_between(rng, 0.8 * _SETTLED, 1.6)
        view = _misplaced(rng, spread)
        shown = head if row < _FACES else decoy(rng, head, backdrops)
        crop, eyes_seen = stage(rng, shown, view, CROP_PX, backdrops, bust_share=0.15)
        crops.append(crop)
        if row < _FACES:
            geometry.append(_geometry(head, view))
            # Precision counts where the crop has settled; further out, only getting there.
            weights[row] *= head.trust * (1 if eyes_seen else 0.5) / (0.6 + spread)
    crops += [_shaken(rng, false_alarms.draw(rng)) for _ in range(_FALSE_ALARMS)]
    softened = np.stack([soften(rng, crop, smallest_share=0.28) for crop in crops])
    return {
        "crops": relight(rng, softened)[:, None],
        "geometry": as_points(np.array(geometry)).astype(np.float32),
        "weights": weights,
    }


def _misplaced(rng: np.random.Generator, spread: float) -> View:
    """Also stretched, as at the edge of a wide-angle frame, with the area kept."""
    change = normal_point(rng, spread)
    axis = _FRAME.axis * cmath.exp(complex(change.real * _LOG_SCALE, change.imag * _ROLL_RAD))
    stretch = normal_point(rng, 0.012 if rng.random() < 0.88 else 0.08)
    centre = _MIDDLE_PX + _FRAME.axis * normal_point(rng, spread * _SHIFT_MM)
    return View(centre, axis, axis * stretch)


def _geometry(head: Head, view: View) -> Floats:
    landmarks_mm = (view.of(head.landmarks_mm) - _MIDDLE_PX) * CROP_MM_PER_PX
    return np.append(landmarks_mm, (head.turn_rad, cmath.log(view.axis * CROP_MM_PER_PX)))


def _shaken(rng: np.random.Generator, crop: Pixels) -> Pixels:
    axis = _FRAME.axis * cmath.rect(between(rng, 0.97, 1.2), between(rng, -0.12, 0.12))
    view = View(_MIDDLE_PX + normal_point(rng, 1.5), axis, axis * normal_point(rng, 0.04))
    return draw_picture(crop, _FRAME, view, CROP_PX)
