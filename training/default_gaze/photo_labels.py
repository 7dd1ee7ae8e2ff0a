"""Gaze labels for photographs that have none, chosen with a network trained on renders."""

import cv2
import numpy as np
from torch import nn
from tqdm import tqdm

from gazesdk.arrays import Floats, Tensors
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.directions import to_directions
from gazesdk.geometry.head_model import HeadPoses
from gazesdk.preprocess.warp import normalise_faces
from training.assets.portraits import Portraits
from training.default_gaze.network import SPEC
from training.default_gaze.task import predict
from training.synthetic.examples import join_faces

_DISTANCE_MM = 1200
_CHUNK = 512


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
