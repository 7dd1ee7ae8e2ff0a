"""Other open pipelines, each on one thread."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels

_BOX_SHIFT, _BOX_GROWTH = np.array([0.508, 0.537]), np.array([1.15, 1.13])  # as in Intel's demo
_EYE_SIDE_IN_EYE_DISTANCES = 0.8


class Look(NamedTuple):
    """`direction` is in the frame of a camera that is aimed at the face."""

    width_px: float
    direction: Floats | None
    uncertainty_deg: float = np.nan


class Intel:
    """The Open Model Zoo's gaze pipeline in FP32, with the lighter of its landmark networks."""

    def __init__(self, folder: Path) -> None:
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # it reports usage
        import openvino

        core, hints = (
            openvino.Core(),
            {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"},
        )

        def network(name: str) -> Any:
            return core.compile_model(folder / f"{name}.xml", "CPU", hints)

        self._detector = network("face-detection-retail-0004")
        self._landmarks = network("landmarks-regression-retail-0009")
        self._head = network("head-pose-estimation-adas-0001")
        self._gaze = network("gaze-estimation-adas-0002")

    def __call__(self, frame: Pixels, time_s: float = 0) -> list[Look]:
        detections = self._detector(_planar(cv2.resize(frame, (300, 300))))[0].reshape(-1, 7)
        corners = detections[detections[:, 2] > 0.5, 3:] * np.tile(frame.shape[1::-1], 2)
        return [self._look(frame, box[:2], box[2:] - box[:2]) for box in corners]

    def _look(self, frame: Pixels, corner_px: Floats, size_px: Floats) -> Look:
        middle_px = complex(*corner_px + size_px * _BOX_SHIFT)
        side_px = float((size_px * _BOX_GROWTH).max())
        angles = self._head(_square(frame, middle_px, side_px, 60))
        roll = np.exp(1j * np.radians(angles["angle_r_fc"].item()))
        points = self._landmarks(_square(frame, middle_px, side_px, 48))[0].ravel()
        left, right = (middle_px + side_px * complex(*points[i : i + 2] - 0.5) for i in (0, 2))
        eye_side_px = max(_EYE_SIDE_IN_EYE_DISTANCES * abs(right - left), 2) * roll
        head_deg = [angles["angle_y_fc"].item(), angles["angle_p_fc"].item(), 0]
        inputs = {
            "left_eye_image": _square(frame, left, eye_side_px, 60),
            "right_eye_image": _square(frame, right, eye_side_px, 60),
            "head_pose_angles": np.array([head_deg], np.float32),
        }
        x, up, z = self._gaze(inputs)[0][0]
        across = complex(x, -up) * roll
        return Look(size_px[0], np.array([across.real, across.imag, z]))


class MediaPipe:
    """Face Mesh with irises, in video mode. It gives landmarks, and no gaze."""

    def __init__(self) -> None:
        import mediapipe

        self._mesh = mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True)

    def __call__(self, frame: Pixels, time_s: float) -> list[Any]:
        return self._mesh.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).multi_face_landmarks or []


def _square(frame: Pixels, middle_px: complex, top_edge_px: complex, pixels: int) -> Floats:
    step = top_edge_px / pixels
    start = middle_px - step * (1 + 1j) * (pixels - 1) / 2
    matrix = np.array([[step.real, -step.imag, start.real], [step.imag, step.real, start.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return _planar(cv2.warpAffine(frame, matrix, (pixels,) * 2, None, flags, cv2.BORDER_REPLICATE))


def _planar(picture: Pixels) -> Floats:
    return np.moveaxis(picture, 2, 0)[None].astype(np.float32)
