"""Landmarks and head poses from the bundled face finder, as a model will get them in use."""

from functools import cache
from threading import Lock

import cv2
import numpy as np

from gazesdk._native import FACE_WIDTH_MM
from gazesdk.arrays import Floats, Pixels
from gazesdk.face.finder import FaceFinder
from gazesdk.face.pose import head_poses
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.head_model import HeadPoses

_LOCK = Lock()  # batches are made on several threads
_SEARCH_MM = 220
_SAME_FACE_MM = 60


@cache
def _finder() -> FaceFinder:
    from gazesdk import Estimator

    return Estimator(backend="cpu:fp32", threads=1).pipeline.finder


def largest_face(
    picture: Pixels, intrinsics: Intrinsics, boxes: Floats | None = None
) -> HeadPoses | None:
    with _LOCK:
        sightings = _finder().find(picture, boxes)
    if not len(sightings.scores):
        return None
    return head_poses(sightings.select([sightings.boxes_px[:, 2].argmax()]), intrinsics)


def face_near(picture: Pixels, intrinsics: Intrinsics, expected: HeadPoses) -> HeadPoses | None:
    """The face that a label means, and not a bystander's."""
    px_per_mm = _px_per_mm(intrinsics, expected)
    centre_px = intrinsics.project(expected.landmark_rays[0]).mean(0)
    side_px = _SEARCH_MM * px_per_mm
    found = largest_face(
        picture, intrinsics, np.array([[*centre_px - side_px / 2, *[side_px] * 2]])
    )
    if found is None:
        return None
    gap_px = np.linalg.norm(intrinsics.project(found.landmark_rays[0]).mean(0) - centre_px)
    return found if gap_px < _SAME_FACE_MM * px_per_mm else None


def coarsened(picture: Pixels, intrinsics: Intrinsics, pose: HeadPoses, face_px: int) -> Pixels:
    """The picture at its own size, as a sensor sees it on which the face is `face_px` wide."""
    zoom = face_px / (FACE_WIDTH_MM * _px_per_mm(intrinsics, pose))
    if zoom >= 1:
        return picture
    size_px = picture.shape[1], picture.shape[0]
    small_px = [max(1, round(side_px * zoom)) for side_px in size_px]
    return cv2.resize(cv2.resize(picture, small_px, interpolation=cv2.INTER_AREA), size_px)


def _px_per_mm(intrinsics: Intrinsics, pose: HeadPoses) -> float:
    return float(intrinsics.matrix[0, 0] / pose.positions_mm[0, 2])
