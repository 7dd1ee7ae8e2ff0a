"""Gaze labels for photographs that have none, chosen with a network trained on renders."""

from collections.abc import Sequence

import cv2
import numpy as np
from torch import nn
from tqdm import tqdm

from gazesdk.arrays import Floats, Tensors
from gazesdk.errors import GazeError
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.directions import head_angles_rad, to_angles_rad, to_directions
from gazesdk.geometry.head_model import HeadPoses
from gazesdk.preprocess.warp import normalise_faces
from training.assets.portraits import Portraits
from training.default_gaze.network import SPEC
from training.default_gaze.task import predict
from training.synthetic.examples import join_faces
from training.synthetic.face_set import EyeState
from training.synthetic.reposed_photos import LABEL

_DISTANCE_MM = 1200
_CHUNK = 512
# The gap between the lids over the eye's width. Between the two, shut and lowered lids are mixed.
_SHUT_OPENING, _OPEN_OPENING = 0.075, 0.105
_SURELY_HIDDEN, _SURELY_AT_LENS, _SURELY_ELSEWHERE = 0.8, 0.7, 0.1
_MOST_UNCERTAINTY_DEG = 13
_TO_LENS = np.array([0.0, 0, -1])
# Pitch and yaw. The network reads a new person's pitch worse than their yaw.
_LENS_SPREAD_IN_UNCERTAINTIES = np.array([0.8, 0.5])
_ELSEWHERE_FROM_HEAD_DEG, _ELSEWHERE_SPREAD_DEG = np.array([-5, 0]), np.array([13, 17])


def label_lens_lookers(network: nn.Module, portraits: Portraits, indices: Floats) -> Floats:
    """Rows of `LABEL` in random order, for the photographs of which the network is sure enough.

    Those who look into the lens have an exact label, and come twice. The others keep the network's
    own reading: without them, how far a photograph was turned would give its gaze away.
    """
    labels, readable, chances = _read_labels([network], portraits, indices)
    at_lens = readable & (chances > _SURELY_AT_LENS)
    labels["direction"][at_lens] = _TO_LENS
    others = (readable & (chances < _SURELY_ELSEWHERE)) | (labels["eye_state"] != EyeState.open)
    return _shuffled(labels.repeat(2 * at_lens + others))


def label_by_committee(
    networks: Sequence[nn.Module], portraits: Portraits, indices: Floats
) -> Floats:
    """Rows of `LABEL` in random order, with the networks' mean reading.

    None is moved to the lens, so looks that just miss it are taught as well.
    """
    labels, readable, _ = _read_labels(networks, portraits, indices)
    return _shuffled(labels[readable | (labels["eye_state"] != EyeState.open)])


def pitch_bias_rad(network: nn.Module, portraits: Portraits, indices: Floats) -> float:
    """How far above the lens the network puts those who look into it."""
    answer = read_portraits([network], portraits, indices)
    _, bias_deg = _fit_lens(answer, portraits.rotations[indices])
    return float(np.radians(bias_deg[0]))


def _fit_lens(answer: Tensors, heads: Floats) -> tuple[Floats, Floats]:
    return chances_of_lens(
        np.degrees(to_angles_rad(answer["direction"])),
        np.degrees(answer["uncertainty_rad"]),
        np.degrees(head_angles_rad(heads)),
    )


def _shuffled(labels: Floats) -> Floats:
    if not len(labels):
        raise GazeError("the network could label no portrait: give more, or a greater --length")
    return np.random.default_rng(0).permutation(labels)


def _read_labels(
    networks: Sequence[nn.Module], portraits: Portraits, indices: Floats
) -> tuple[Floats, Floats, Floats]:
    """A row of `LABEL` for each, whether its gaze can be read, and its chance of the lens."""
    answer = read_portraits(networks, portraits, indices)
    _, closed, hidden = answer["eye_state"].T
    openings = portraits.eye_openings[indices]
    uncertainties_deg = np.degrees(answer["uncertainty_rad"])
    angles_deg = np.degrees(to_angles_rad(answer["direction"]))
    chances, bias_deg = _fit_lens(answer, portraits.rotations[indices])
    # The mesh tells a lowered lid from a shut one better than the network does.
    readable = (hidden < 0.5) & (openings > _OPEN_OPENING)
    readable &= uncertainties_deg < _MOST_UNCERTAINTY_DEG

    labels = np.zeros(len(indices), LABEL)
    labels["portrait"] = indices
    labels["direction"] = to_directions(np.radians(angles_deg - bias_deg))
    labels["eye_state"][(closed > 0.5) & (openings < _SHUT_OPENING)] = EyeState.closed
    labels["eye_state"][hidden > _SURELY_HIDDEN] = EyeState.hidden
    return labels, readable, chances


def chances_of_lens(
    angles_deg: Floats, uncertainties_deg: Floats, heads_deg: Floats
) -> tuple[Floats, Floats]:
    """How likely each reading is a look into the lens, and the readings' bias.

    A mixture of two: people look into the lens, or somewhere around where their head points.
    """

    def density(centres_deg: Floats, spreads_deg: Floats) -> Floats:
        squares = np.square((angles_deg - centres_deg) / spreads_deg).sum(1)
        return np.exp(-squares / 2) / spreads_deg.prod(-1) + 1e-30

    elsewhere = density(heads_deg + _ELSEWHERE_FROM_HEAD_DEG, _ELSEWHERE_SPREAD_DEG)
    lens_spreads_deg = uncertainties_deg[:, None] * _LENS_SPREAD_IN_UNCERTAINTIES
    share, bias_deg = 0.5, np.zeros(2)
    for _ in range(20):
        lens = share * density(bias_deg, lens_spreads_deg)
        chances = lens / (lens + (1 - share) * elsewhere)
        share, bias_deg = chances.mean(), np.average(angles_deg, 0, chances / uncertainties_deg**2)
    return chances, bias_deg


def read_portraits(networks: Sequence[nn.Module], portraits: Portraits, indices: Floats) -> Tensors:
    """The networks' mean outputs, and `direction` in the frame of a camera aimed at the face."""
    chunks = []
    for first in tqdm(range(0, len(indices), _CHUNK), "reading portraits", unit_scale=_CHUNK):
        faces, cameras = [], []
        for index in indices[first : first + _CHUNK]:
            landmarks_px, focal_px = (
                portraits.landmarks_px[index],
                portraits.px_per_mm[index] * _DISTANCE_MM,
            )
            x_px, y_px = landmarks_px[:2].mean(0)
            intrinsics = Intrinsics(np.array([[focal_px, 0, x_px], [0, focal_px, y_px], [0, 0, 1]]))
            poses = HeadPoses(
                portraits.rotations[index, None],
                np.array([[0.0, 0, _DISTANCE_MM]]),
                intrinsics.rays(landmarks_px[None]),
            )
            face, camera = normalise_faces(
                portraits.photo(index, cv2.IMREAD_GRAYSCALE), intrinsics, poses, SPEC
            )
            faces.append(face)
            cameras.append(camera.rotations)
        answers = [predict(network, join_faces(faces)) for network in networks]
        answer = {name: np.mean([one[name] for one in answers], 0) for name in answers[0]}
        answer["direction"] = (
            to_directions(answer["angles_rad"])[:, None] @ np.concatenate(cameras)
        )[:, 0]
        chunks.append(answer)
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
