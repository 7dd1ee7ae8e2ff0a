"""A bundle's reference inputs: the demo's rendered heads, so that no real face is passed on."""

import cv2
import numpy as np

from gazesdk.arrays import Pixels, Tensors
from gazesdk.cli.demo import SAMPLE
from gazesdk.face.follower import cut_crops
from gazesdk.face.sightings import as_complex, as_points, face_centres
from gazesdk.geometry.camera import Camera
from gazesdk.geometry.head_model import LANDMARKS_MM, HeadPoses
from gazesdk.manifest import Role
from gazesdk.media.pictures import read_picture
from gazesdk.preprocess.encode import encode
from gazesdk.preprocess.spec import GazeSpec
from gazesdk.preprocess.warp import normalise_faces
from training.synthetic.demo_sample import demo_poses
from training.synthetic.examples import join_faces

_VARIANTS = 12


def reference_inputs(role: Role, spec: GazeSpec | None) -> Tensors:
    """In varied light, sharpness and alignment."""
    rng, sample = np.random.default_rng(0), read_picture(SAMPLE)
    pictures = [_varied(sample, rng) for _ in range(_VARIANTS)]
    if role == "detector":
        return {"image": np.array([[_small_faces(picture, rng)] for picture in pictures])}
    intrinsics = Camera().intrinsics(sample.shape[1], sample.shape[0])
    poses = [_misplaced(rng) for _ in pictures]
    pairs = list(zip(pictures, poses, strict=True))
    if spec is not None:
        cuts = [normalise_faces(picture, intrinsics, pose, spec)[0] for picture, pose in pairs]
        return encode(join_faces(cuts), spec)
    crops = []
    for picture, pose in pairs:
        centres_px = face_centres(as_complex(intrinsics.project(pose.landmark_rays)))
        axes = intrinsics.matrix[0, 0] / pose.positions_mm[:, 2] * np.exp(0.1j * rng.normal(size=3))
        crops.append(cut_crops(picture, np.c_[as_points(centres_px), as_points(axes)]))
    return {"crops": np.concatenate(crops)}


def _varied(sample: Pixels, rng: np.random.Generator) -> Pixels:
    levels = (np.arange(256) / 255) ** rng.uniform(0.7, 1.6) * rng.uniform(150, 255)
    return cv2.GaussianBlur(levels.astype(np.uint8)[sample], (0, 0), rng.uniform(0.3, 2))


def _small_faces(picture: Pixels, rng: np.random.Generator) -> Pixels:
    zoom = rng.uniform(0.1, 0.16)
    small = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return np.tile(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), (3, 2))[:64, :160]


def _misplaced(rng: np.random.Generator) -> HeadPoses:
    rotations, positions_mm = demo_poses()
    positions_mm = positions_mm + rng.normal(0, (1, 1, 5), positions_mm.shape)
    points_mm = LANDMARKS_MM @ rotations.swapaxes(1, 2) + positions_mm[:, None]
    return HeadPoses(rotations, positions_mm, points_mm / points_mm[..., 2:])
