"""The bundled `haze-lite`: HAZE-Net's phases on rendered faces, seen through poor cameras."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gazesdk.arrays import Floats
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.directions import to_angles_rad
from gazesdk.geometry.head_model import HeadPoses
from gazesdk.preprocess.spec import GazeSpec
from gazesdk.preprocess.warp import NormalisedFaces, normalise_faces
from training.assets.folder import HELD_OUT_RENDERS, RENDERS
from training.models.haze_net import HazeNet
from training.recipes.feed import Batch, Feed, Maker
from training.recipes.haze import HazePlan, sharp_spec, shrunk_batch, train_phases
from training.recipes.run import Run, Trained
from training.synthetic.degrade import degrade
from training.synthetic.examples import join_faces
from training.synthetic.face_set import EyeState, FaceSet
from training.synthetic.occluders import cover_elsewhere

PLAN = HazePlan(
    1, 3, 30, 96, 3e-3, 3e-3, muon_gain=5, weight_decay=0.02, sr_share=0.03, squared_loss=False
)

_EPOCH_FACES, _VALIDATION_FACES = 19_200, 500
_COVERED_SHARE = 0.12
# How roughly the follower places a small face.
_TURN_DEG, _SHIFT_MM, _LOG_DISTANCE, _LANDMARK_MM = (9.0, 6.0, 2.0), 1.3, 0.05, 1.0


def train_on_renders(
    options: dict[str, Any], plan: HazePlan, assets: Path, photos: Path | None, run: Run
) -> Trained:
    """`photos` are re-posed photographs, as a run of the default network leaves them."""
    cv2.setNumThreads(1)
    haze = run.new_network("haze-lite", options, None)
    pool = _open_eyed(assets / RENDERS) + (_open_eyed(photos) if photos else [])
    unseen = _open_eyed(assets / HELD_OUT_RENDERS)
    from_pool, from_unseen = _batches(pool, haze, plan), _batches(unseen, haze, plan)

    def at_random(indices: Floats, rng: np.random.Generator) -> Batch:
        return from_pool(rng.integers(len(pool), size=len(indices)), rng)

    training = Feed(at_random, np.arange(_EPOCH_FACES), plan.batch_size, run.seed)
    validation, test = (
        Feed(from_unseen, part, plan.batch_size)
        for part in np.split(np.arange(len(unseen)), [min(_VALIDATION_FACES, len(unseen) // 2)])
    )
    return train_phases(haze, plan, (training, validation, test), run, "renders")


def _open_eyed(folder: Path) -> list[tuple[FaceSet, int]]:
    faces = FaceSet(folder)
    return [(faces, int(i)) for i in np.flatnonzero(faces.truth["eye_state"] == EyeState.open)]


def _batches(pool: list[tuple[FaceSet, int]], haze: HazeNet, plan: HazePlan) -> Maker:
    spec = sharp_spec(haze)

    def make(indices: Floats, rng: np.random.Generator) -> Batch:
        drawn = [_sharp_face(*pool[int(index)], spec, rng) for index in indices]
        faces, angles_rad = zip(*drawn, strict=True)
        return shrunk_batch(join_faces(faces), np.concatenate(angles_rad), haze, plan, rng)

    return make


def _sharp_face(
    faces: FaceSet, index: int, spec: GazeSpec, rng: np.random.Generator
) -> tuple[NormalisedFaces, Floats]:
    """In random light, and misplaced: the pose and the landmarks slip together."""
    truth, picture = faces.truth[index], faces.picture(index)
    if rng.random() < _COVERED_SHARE:
        picture = cover_elsewhere(picture, truth["landmarks_px"], rng)
    half = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    to_half = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])

    distance_mm, shift_mm = truth["position_mm"][2], rng.normal(0, _SHIFT_MM, 2)
    rays = Intrinsics(truth["matrix"].astype(float)).rays(truth["landmarks_px"])
    rays[:, :2] += (shift_mm + rng.normal(0, _LANDMARK_MM, (5, 2))) / distance_mm
    rotation = cv2.Rodrigues(np.radians(rng.normal(0, _TURN_DEG)))[0] @ truth["rotation"]
    position_mm = (truth["position_mm"] + (*shift_mm, 0)) * np.exp(rng.normal(0, _LOG_DISTANCE))
    pose = HeadPoses(rotation[None], position_mm[None], rays[None])
    intrinsics = Intrinsics(to_half @ truth["matrix"])
    face, camera = normalise_faces(degrade(half, rng), intrinsics, pose, spec)
    return face, to_angles_rad(camera.to_virtual(truth["direction"][None])).astype(np.float32)
