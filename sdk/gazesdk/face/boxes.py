"""The caller's own detections, of faces or of people, as (x, y, width, height)."""

import numpy as np
from numpy.typing import ArrayLike

from gazesdk.arrays import Floats
from gazesdk.errors import InputError

_EXPECTED = "expected boxes as rows of (x, y, width, height) in pixels"
_LARGEST_PX = 1e9


def checked_boxes(boxes: ArrayLike) -> Floats:
    try:
        boxes_px = np.array(boxes, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{_EXPECTED}: {error}") from None
    if boxes_px.shape == (0,):
        return np.empty((0, 4))
    if boxes_px.ndim != 2 or boxes_px.shape[1] != 4:
        raise InputError(f"{_EXPECTED}, got the shape {boxes_px.shape}")
    good = (np.abs(boxes_px) < _LARGEST_PX).all(1) & (boxes_px[:, 2:] >= 0).all(1)
    if not good.all():
        index = int(good.argmin())
        raise InputError(
            f"{_EXPECTED}, finite and not negative in size; "
            f"box {index} is {boxes_px[index].tolist()}"
        )
    return boxes_px


def holding_boxes(faces_px: Floats, boxes_px: Floats) -> Floats:
    """For each face's box, the index of the caller's box that holds its centre, or -1.

    Where boxes overlap, a face belongs to the one whose top centre, a person's head, is nearest.
    """
    if not len(boxes_px):
        return np.full(len(faces_px), -1)
    offsets_px = (faces_px[:, :2] + faces_px[:, 2:] / 2)[:, None] - boxes_px[:, :2]
    inside = np.all((offsets_px >= 0) & (offsets_px <= boxes_px[:, 2:]), axis=2)
    from_head_px = np.hypot(offsets_px[..., 0] - boxes_px[:, 2] / 2, offsets_px[..., 1])
    return np.where(np.any(inside, 1), np.where(inside, from_head_px, np.inf).argmin(1), -1)
