"""Gaze labels for photographs that have none, chosen with a network trained on renders."""

import cv2
import numpy as np
from torch import nn
from tqdm import tqdm

from gazesdk.arrays import Floats, Tensors
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.directions import separation_deg, to_angles_rad, to_directions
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
# Most people look into the lens. Those whom the network reads as near it are taken to do so.
_LENS_REACH_DEG, _LENS_REACH_UNCERTAINTIES = (5.0, 9.0), 1.2
_SUREST_OTHERS_DEG = 11
_SHUT_OPENING, _OPEN_OPENING = 0.09, 0.14  # the gap between the lids over the eye's width
_SURE = 0.9
_TO_LENS = np.array([0.0, 0, -1])


def label_portraits(network: nn.Module, portraits: Portraits, indices: Floats) -> Floats:
    """Rows of `LABEL`, for those photographs of which the network is sure enough.

    People who look elsewhere keep the network's own reading. Without them, how far a photograph
    was turned would give its gaze away, and nothing would make the student read the eyes.
    """
    answer = read_portraits(network, portraits, indices)
    _, closed, hidden = answer["eye_state"].T
    openings, uncertainties_deg = (
        portraits.eye_openings[indices],
        np.degrees(answer["uncertainty_rad"]),
    )
    # The mesh tells a lowered lid from a shut one better than a network that saw only renders.
    readable = (hidden < 0.5) & (openings > _OPEN_OPENING)
    angles_rad = to_angles_rad(answer["direction"])
    directions = to_directions(angles_rad - _commonest(angles_rad[readable]))
    reach_deg = np.clip(_LENS_REACH_UNCERTAINTIES * uncertainties_deg, *_LENS_REACH_DEG)
    at_lens = separation_deg(directions, _TO_LENS) < reach_deg

    labels = np.zeros(len(indices), LABEL)
    labels["portrait"] = indices
    labels["direction"] = np.where(at_lens[:, None], _TO_LENS, directions)
    shut = (closed > 0.5) & (openings < _SHUT_OPENING)
    labels["eye_state"][shut] = EyeState.closed
    labels["eye_state"][hidden > _SURE] = EyeState.hidden
    return labels[(readable & (uncertainties_deg < _SUREST_OTHERS_DEG)) | shut | (hidden > _SURE)]


def _commonest(angles_rad: Floats) -> Floats:
    """The peak of the readings, by mean shift. It is the lens, so what is left is a bias."""
    peak_rad = np.median(angles_rad, 0)
    for _ in range(20):
        squares = np.square((angles_rad - peak_rad) / np.radians(3)).sum(1)
        peak_rad = np.average(angles_rad, 0, np.exp((squares.min() - squares) / 2))
    return peak_rad


def read_portraits(network: nn.Module, portraits: Portraits, indices: Floats) -> Tensors:
    """The network's outputs, and `direction` in the frame of a camera aimed at the face."""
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
        answer = predict(network, join_faces(faces))
        answer["direction"] = (
            to_directions(answer["angles_rad"])[:, None] @ np.concatenate(cameras)
        )[:, 0]
        chunks.append(answer)
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
