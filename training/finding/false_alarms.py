"""Crops that the detector proposes and that hold no face."""

import cmath
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from gazesdk._native import FACE_WIDTH_MM
from gazesdk.arrays import Floats, Pixels, Tensors
from gazesdk.face.detector import SMALLEST_FACE_PX, propose
from gazesdk.face.follower import cut_crops, look
from gazesdk.face.sightings import Places, as_complex
from training.finding.backdrops import Backdrops
from training.finding.heads import Heads
from training.finding.sketch import Sketch, View, between, log_between, oval
from training.finding.staging import stage

_PICTURE_PX = 320
_MIN_LOGIT = -3.5
_MOST_A_PICTURE = 12
_HEAD_SHARE = 0.3
_EASY_ODDS = 0.01


class FalseAlarms(NamedTuple):
    crops: Pixels
    cumulative_odds: Floats

    def draw(self, rng: np.random.Generator) -> Pixels:
        return self.crops[self.cumulative_odds.searchsorted(rng.random())]


class TorchRunner:
    """A network in the place of a backend's runner."""

    def __init__(self, network: nn.Module) -> None:
        self._network = network

    @torch.no_grad()
    def run(self, inputs: Tensors) -> Tensors:
        device = next(self._network.parameters()).device
        answers = self._network(*(torch.from_numpy(rows).to(device) for rows in inputs.values()))
        return {name: rows.cpu().numpy() for name, rows in answers.items()}


def mine(
    heads: Heads,
    backdrops: Backdrops,
    detector: nn.Module,
    follower: nn.Module | None,
    count: int,
    collage_share: float,
) -> FalseAlarms:
    """An earlier `follower` moves each crop to where it sees most of a face, and ranks them."""
    rng, run = np.random.default_rng(0), TorchRunner(detector).run
    crops: list[Pixels] = []
    odds: list[float] = []
    with tqdm(desc="false alarms", total=count, leave=False, disable=None) as bar:
        while len(odds) < count:
            picture, face = _picture(rng, heads, backdrops, collage_share)
            places = propose(
                run, picture, SMALLEST_FACE_PX * log_between(rng, 1.3, 2.6), _MIN_LOGIT
            )
            places = _off_face(places, face)[:_MOST_A_PICTURE]
            if follower is not None and len(places):
                places = _off_face(look(TorchRunner(follower).run, picture, places), face)
            if not len(places):
                continue
            crops.append(cut_crops(picture, places))
            scores = np.zeros(len(places))
            if follower is not None:
                scores = TorchRunner(follower).run({"crops": crops[-1]})["scores"]
            odds.extend(_EASY_ODDS + np.minimum(scores, 0.2))
            bar.update(len(scores))
    cumulative = np.cumsum(np.array(odds, float))
    return FalseAlarms(np.concatenate(crops)[:, 0], cumulative / cumulative[-1])


def _picture(
    rng: np.random.Generator, heads: Heads, backdrops: Backdrops, collage_share: float
) -> tuple[Pixels, View | None]:
    if collage_share and rng.random() < collage_share:
        return _collage(rng, backdrops), None
    if rng.random() > _HEAD_SHARE:
        return backdrops.cut(rng, _PICTURE_PX, log_between(rng, 0.6, 3)), None
    axis = cmath.rect(log_between(rng, 0.6, 1.5), between(rng, -0.6, 0.6))
    view = View(_PICTURE_PX * (0.5 + 0.5j), axis)
    return stage(rng, heads.draw(rng), view, _PICTURE_PX, backdrops, bust_share=0.4)[0], view


def _collage(rng: np.random.Generator, backdrops: Backdrops) -> Pixels:
    """Lumps of cloth and scenery on a wall. Like an elbow's, their outlines resemble profiles."""

    def stuff(contrast: float) -> Pixels:
        return backdrops.cloth(rng, _PICTURE_PX, between(rng, 15, 220), contrast)

    sketch = Sketch(stuff(0.3 * rng.random()), View(0, 1))
    for _ in range(rng.integers(3, 12)):
        middle = complex(*rng.uniform(0, _PICTURE_PX, 2))
        sides_px = log_between(rng, 30, 170), log_between(rng, 40, 240)
        outline = oval(0, *sides_px, rng.normal(0, between(rng, 0.03, 0.16), 20))
        outline = middle + outline * cmath.rect(1, rng.normal(0, 0.5))
        sketch.paint(stuff(rng.random() ** 2), sketch.mask([outline], between(rng, 0, 4)))
    return sketch.pixels


def _off_face(places: Places, face: View | None) -> Places:
    """An eye, an ear or a lock of hair is not the face."""
    if face is None:
        return places
    centres_px, axes = as_complex(places[:, :2]), as_complex(places[:, 2:4])
    sizes = np.abs(axes / face.axis)
    distances = np.abs((centres_px - face.centre) / face.axis) / FACE_WIDTH_MM
    return places[(sizes < 0.5) | (distances > 0.55 * np.maximum(sizes, 1))]
