"""From stored faces to a network's inputs and labels, through the SDK's own warp and encoder."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.directions import to_angles_rad
from gazesdk.geometry.head_model import HeadPoses
from gazesdk.preprocess.spec import GazeSpec
from gazesdk.preprocess.warp import NormalisedFaces, normalise_faces
from training.synthetic.degrade import degrade, random_face_px, shrink
from training.synthetic.face_set import PX_PER_MM, SIDE_PX, EyeState, FaceSet
from training.synthetic.occluders import cover_elsewhere, cover_eyes

_COVERED_ELSEWHERE_SHARE, _COVERED_EYES_SHARE = 0.15, 0.025
_EYE_DRAG_MM = 1.4  # for each radian, as measured on renders
_EYES_DOWN = np.array([(0, 1), (0, 1), (0, 0), (0, 0), (0, 0)])


class Example(NamedTuple):
    """One face or a batch. `angles_rad` is NaN where the gaze is unknown."""

    faces: NormalisedFaces
    angles_rad: Floats
    eye_state: Floats


def clean_example(faces: FaceSet, index: int, spec: GazeSpec) -> Example:
    truth = faces.truth[index]
    pose = truth["rotation"], truth["position_mm"], truth["landmarks_px"]
    return _example(faces.picture(index), truth, *pose, truth["eye_state"], spec)


def augmented_example(
    faces: FaceSet, index: int, spec: GazeSpec, rng: np.random.Generator, shots: int = 1
) -> Example:
    """A face as a poor camera shows it, placed as roughly as the follower places it.

    It has a row for each of `shots`, which differ in light, noise and placing.
    """
    truth, picture = faces.truth[index], faces.picture(index)
    landmarks_px, state = truth["landmarks_px"], truth["eye_state"]
    if rng.random() < _COVERED_ELSEWHERE_SHARE:
        picture = cover_elsewhere(picture, landmarks_px, rng)
    if rng.random() < _COVERED_EYES_SHARE:
        picture, state = cover_eyes(picture, landmarks_px, rng), EyeState.hidden
    face_px = random_face_px(rng)
    picture, turned = shrink(picture, face_px), 1 - truth["rotation"][2, 2]
    # The follower takes part of a vertical eye movement for a move of the whole eye.
    landmarks_px = landmarks_px - _EYE_DRAG_MM * PX_PER_MM * eye_pitch_rad(truth) * _EYES_DOWN

    def shot() -> Example:
        degraded = degrade(picture, rng)
        slip_px = PX_PER_MM * (0.55 + 18 / face_px + turned) * np.exp(rng.normal(0, 0.3))
        slipped_px = landmarks_px + slip_px * (rng.normal(size=(5, 2)) + rng.normal(size=2))
        rotation = cv2.Rodrigues(np.radians(rng.normal(0, (3, 3, 1.8))))[0] @ truth["rotation"]
        position_mm = truth["position_mm"] * np.exp(rng.normal(0, 0.05))
        return _example(degraded, truth, rotation, position_mm, slipped_px, state, spec)

    return shot() if shots == 1 else stack([shot() for _ in range(shots)])


def eye_pitch_rad(truth: Any) -> float:
    """How far the eyes are raised in the head, from a row of `TRUTH`."""
    return -math.asin(truth["direction"] @ truth["rotation"][:, 1])


def stack(examples: Sequence[Example]) -> Example:
    faces, angles_rad, eye_states = zip(*examples, strict=True)
    angles = np.concatenate(angles_rad, dtype=np.float32)
    return Example(join_faces(faces), angles, np.concatenate(eye_states))


def join_faces(batches: Sequence[NormalisedFaces]) -> NormalisedFaces:
    patches, *extras = zip(*batches, strict=True)
    return NormalisedFaces(
        {name: np.concatenate([one[name] for one in patches]) for name in patches[0]},
        *(None if extra[0] is None else np.concatenate(extra) for extra in extras),
    )


def _example(
    picture: Pixels,
    truth: Any,
    rotation: Floats,
    position_mm: Floats,
    landmarks_px: Floats,
    state: int,
    spec: GazeSpec,
) -> Example:
    matrix = truth["matrix"].astype(float)
    rays = np.ones((1, 5, 3))
    rays[0, :, :2] = (landmarks_px - matrix[:2, 2]) / matrix[0, 0]
    scale = len(picture) / SIDE_PX
    matrix[:2] *= scale
    matrix[:2, 2] += (scale - 1) / 2
    poses = HeadPoses(rotation[None], position_mm[None], rays)
    faces, cameras = normalise_faces(picture, Intrinsics(matrix), poses, spec)
    angles_rad = to_angles_rad(cameras.to_virtual(truth["direction"][None]))
    return Example(
        faces,
        angles_rad if state == EyeState.open else angles_rad * np.nan,
        np.array([state], np.int64),
    )
