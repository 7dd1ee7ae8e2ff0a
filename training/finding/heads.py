"""Labelled grey heads from photographs and renders, in memory at half size."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from gazesdk.arrays import Floats, Pixels
from gazesdk.face.sightings import as_complex, face_centres
from gazesdk.geometry.directions import head_rotations
from gazesdk.geometry.head_model import LANDMARKS_MM
from training.assets.folder import HELD_OUT_RENDERS, RENDERS, require
from training.assets.portraits import HOLD_OUT_EVERY, Portraits
from training.assets.yunet import YuNet
from training.kept_arrays import kept_array
from training.synthetic.face_set import PX_PER_MM, FaceSet

_PROFILE_LANDMARKS = "profile_landmarks.npy"
_PROFILE_TRUST = 0.15
_PROFILE_BORDER_PX = 40


class Head(NamedTuple):
    """Points are complex, as in `gazesdk.face.sightings`."""

    picture: Pixels
    centre_px: complex
    axis: complex
    landmarks_mm: Floats  # (5,), from the centre, with the roll undone
    turn_rad: complex
    trust: float  # the weight of its landmarks and pose in the loss


class Heads:
    """Draws photographs and a share of renders, the turned ones more often."""

    def __init__(self, assets: Path, held_out: bool, renders: int, render_share: float) -> None:
        self.photos = photographed_heads(assets, held_out)
        self.renders = rendered_heads(assets, held_out, renders) if renders else []
        self._render_share = render_share if renders else 0
        self._odds = [_cumulative_odds(heads) for heads in (self.photos, self.renders)]

    def draw(self, rng: np.random.Generator) -> Head:
        rendered = rng.random() < self._render_share
        heads = self.renders if rendered else self.photos
        return heads[self._odds[rendered].searchsorted(rng.random())]


def _cumulative_odds(heads: list[Head]) -> Floats:
    odds = np.array([1 + min(3 * abs(head.turn_rad) ** 3, 3) for head in heads])
    return np.cumsum(odds) / odds.sum()


def photographed_heads(assets: Path, held_out: bool) -> list[Head]:
    """MediaPipe's labels where it found the face, and coarse ones from YuNet for the rest."""
    portraits = Portraits(assets)

    def pictures(indices: Floats) -> Iterable[Pixels]:
        for index in tqdm(indices, "photos", leave=False, disable=None):
            yield portraits.photo(index, cv2.IMREAD_REDUCED_GRAYSCALE_2)

    meshed = portraits.held_out if held_out else portraits.training
    labels = portraits.landmarks_px[meshed], portraits.rotations[meshed]
    heads = _halved_heads(pictures(meshed), *labels, portraits.px_per_mm[meshed], 1.0)

    landmarks_px = kept_array(assets / _PROFILE_LANDMARKS, lambda: _label_rest(assets, portraits))
    rest = np.flatnonzero(np.isfinite(landmarks_px[:, 0, 0]))
    rest = rest[(rest % HOLD_OUT_EVERY == 0) == held_out]
    rotations, px_per_mm = fit_poses(landmarks_px[rest])
    return heads + _halved_heads(
        pictures(rest), landmarks_px[rest], rotations, px_per_mm, _PROFILE_TRUST
    )


def rendered_heads(assets: Path, held_out: bool, count: int) -> list[Head]:
    faces = FaceSet(require(assets, HELD_OUT_RENDERS if held_out else RENDERS))
    truth = faces.truth[:count]
    pictures = (cv2.resize(faces.picture(i), None, fx=0.5, fy=0.5) for i in range(len(truth)))
    px_per_mm = np.full(len(truth), PX_PER_MM)
    return _halved_heads(pictures, truth["landmarks_px"], truth["rotation"], px_per_mm, 1.0)


def rolls_and_turns(rotations: Floats) -> tuple[Floats, Floats]:
    """Rotations (N, 3, 3) as `Sightings` describes them, with complex turns."""
    across, down, back = as_complex(rotations[:, :2].swapaxes(1, 2)).T
    rolls_rad = np.angle(across - 1j * down)
    angles_rad = np.arctan2(np.abs(back), rotations[:, 2, 2])
    return rolls_rad, angles_rad * np.exp(1j * (np.angle(-back) - rolls_rad))


def fit_poses(landmarks_px: Floats) -> tuple[Floats, Floats]:
    """Rotations and scales that put the average head's landmarks near these, by a grid search."""
    grid_rad = np.radians(np.mgrid[-35:26:5, -90:91:5]).reshape(2, -1).T
    turned = head_rotations(grid_rad, np.zeros(len(grid_rad)))
    views = as_complex((LANDMARKS_MM - LANDMARKS_MM.mean(0)) @ turned[:, :2].swapaxes(1, 2))
    lengths = np.linalg.norm(views, axis=1)
    matches = as_complex(landmarks_px) @ views.conj().T / lengths
    best = np.abs(matches).argmax(1)
    axes = matches[np.arange(len(best)), best] / lengths[best]
    rotations = turned[best]
    rolled = (rotations[:, 0] + 1j * rotations[:, 1]) * (axes / np.abs(axes))[:, None]
    rotations[:, 0], rotations[:, 1] = rolled.real, rolled.imag
    return rotations, np.abs(axes)


def _label_rest(assets: Path, portraits: Portraits) -> Floats:
    yunet, border = YuNet(assets, min_score=0.5), _PROFILE_BORDER_PX
    landmarks_px = np.full(portraits.landmarks_px.shape, np.nan, np.float32)
    for index in tqdm(np.flatnonzero(np.isnan(portraits.landmarks_px[:, 0, 0])), "profiles"):
        photo = portraits.photo(index, cv2.IMREAD_REDUCED_COLOR_2)
        found = yunet.faces(cv2.copyMakeBorder(photo, border, border, border, border, 0))
        if len(found := found[found[:, 3] > 0.6 * len(photo)]) == 1:
            landmarks_px[index] = (found[0, 4:14].reshape(5, 2) - border) * 2 + 0.5
    return landmarks_px


def _halved_heads(
    pictures: Iterable[Pixels],
    landmarks_px: Floats,
    rotations: Floats,
    px_per_mm: Floats,
    trust: float,
) -> list[Head]:
    """The pictures are halved already, and the labels are not."""
    points_px = as_complex((landmarks_px - 0.5) / 2)
    centres_px = face_centres(points_px)
    rolls_rad, turns_rad = rolls_and_turns(rotations)
    axes = px_per_mm / 2 * np.exp(1j * rolls_rad)
    landmarks_mm = (points_px - centres_px[:, None]) / axes[:, None]
    columns = pictures, centres_px.tolist(), axes.tolist(), landmarks_mm, turns_rad.tolist()
    return [Head(*row, trust) for row in zip(*columns, strict=True)]
