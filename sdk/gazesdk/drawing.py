"""Drawing results onto a picture."""

from collections.abc import Iterable

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.camera import Camera, Intrinsics
from gazesdk.results import Face, Gaze

_GAZE_BGR = (40, 220, 255)
_BOX_BGR = (130, 230, 110)
_NO_GAZE_BGR = (170, 170, 170)
_INK_BGR = (25, 25, 25)
_ARROW_MM = 160.0
_SUBPIXEL_BITS = 4
_DEFAULT_CAMERA = Camera()


def draw_faces(image: Pixels, faces: Iterable[Face], camera: Camera | None = None) -> Pixels:
    """A BGR copy of `image` with a box and a label for each face, and an arrow from each eye.

    An arrow is the first 16 cm of the line of sight as `camera` sees it, so it shrinks to a ring
    when the person looks into the lens.
    """
    grey = image.ndim == 2 or image.shape[2] == 1
    canvas = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if grey else image.copy()
    intrinsics = (camera or _DEFAULT_CAMERA).intrinsics(canvas.shape[1], canvas.shape[0])
    for face in faces:
        stroke_px = max(1, round(face.box[2] / 110))
        _draw_box(canvas, face, stroke_px)
        if face.gaze:
            step_px = _arrow_px(face.gaze, intrinsics)
            for eye_px in face.landmarks[:2]:
                _draw_arrow(canvas, eye_px, step_px, stroke_px, face.box[2])
    return canvas


def _arrow_px(gaze: Gaze, intrinsics: Intrinsics) -> Floats:
    # A short step, scaled up: the true tip can lie behind the camera when a face is close.
    start_px, next_px = intrinsics.project(gaze.origin_mm + np.outer((0, 1), gaze.direction))
    return (next_px - start_px) * _ARROW_MM


def _draw_arrow(
    canvas: Pixels, eye_px: Floats, step_px: Floats, stroke_px: int, face_px: float
) -> None:
    scale = 1 << _SUBPIXEL_BITS
    tail, tip = (np.rint([eye_px, eye_px + step_px]).clip(-1e6, 1e6) * scale).astype(int).tolist()
    length_px, barb_px = float(np.hypot(*step_px)), face_px / 14
    for colour, width_px in ((_INK_BGR, stroke_px + 2), (_GAZE_BGR, stroke_px)):
        style = (colour, width_px, cv2.LINE_AA, _SUBPIXEL_BITS)
        if length_px < barb_px:
            cv2.circle(canvas, tail, round(barb_px * scale), *style)
        else:
            cv2.arrowedLine(canvas, tail, tip, *style, min(barb_px / length_px, 0.5))


def _draw_box(canvas: Pixels, face: Face, stroke_px: int) -> None:
    left, top, width, height = map(round, face.box)
    colour = _BOX_BGR if face.gaze else _NO_GAZE_BGR
    cv2.rectangle(canvas, (left, top), (left + width, top + height), colour, (stroke_px + 1) // 2)

    label = str(face.status).replace("_", " ")
    if face.gaze:
        label = f"pitch {round(face.gaze.pitch_deg):+d} yaw {round(face.gaze.yaw_deg):+d}"
    if face.track_id is not None:
        label = f"#{face.track_id} {label}"
    font, size = cv2.FONT_HERSHEY_SIMPLEX, max(0.35, width / 420)
    weight = max(1, round(1.6 * size))
    (text_width, text_height), margin = cv2.getTextSize(label, font, size, weight)
    right, bottom = text_width + 2 * margin, text_height + 2 * margin
    x = max(0, min(left, canvas.shape[1] - right))
    y = max(0, top - bottom)
    cv2.rectangle(canvas, (x, y), (x + right, y + bottom), colour, cv2.FILLED)
    baseline = (x + margin, y + bottom - margin)
    cv2.putText(canvas, label, baseline, font, size, _INK_BGR, weight, cv2.LINE_AA)
