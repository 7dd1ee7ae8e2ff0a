"""Checks on the arrays that callers hand to the estimator."""

from typing import Any

import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.errors import InputError
from gazesdk.preprocess.spec import GazeSpec
from gazesdk.preprocess.warp import NormalisedFaces

MAX_MEGAPIXELS = 200
MAX_SIDE_PX = 32_000  # OpenCV's warps address pixels with 16 bits

_EXPECTED_IMAGE = (
    "expected a uint8 array shaped (height, width, 3) in BGR order, or (height, width)"
)


def checked_image(image: Any) -> Pixels:
    """The picture as (height, width, 3) or (height, width), without a copy."""
    if not isinstance(image, np.ndarray):
        hint = ": cv2.imread gives None for a file that it cannot read" if image is None else ""
        raise InputError(f"{_EXPECTED_IMAGE}, got {type(image).__name__}{hint}")
    shape = image.shape
    planes = shape[2] if len(shape) == 3 else 1
    if (
        image.dtype != np.uint8
        or len(shape) not in (2, 3)
        or planes not in (1, 3)
        or not image.size
    ):
        raise InputError(f"{_EXPECTED_IMAGE}, got {image.dtype} shaped {shape}{_hint(image)}")
    if shape[0] * shape[1] > MAX_MEGAPIXELS * 1e6 or max(shape) > MAX_SIDE_PX:
        raise InputError(
            f"the picture is {shape[1]}x{shape[0]}; the limits are {MAX_MEGAPIXELS} megapixels "
            f"and {MAX_SIDE_PX} pixels a side"
        )
    return image[..., 0] if shape[2:] == (1,) else image


def _hint(image: Pixels) -> str:
    if not image.size:
        return ", which is empty"
    if image.ndim == 3 and image.shape[2] == 4:
        return ": drop the alpha channel with image[..., :3]"
    if image.ndim == 3 and image.shape[0] in (1, 3) and image.shape[2] > 4:
        return ", which is channels-first: use image.transpose(1, 2, 0)"
    return ""


def checked_faces(faces: Any, spec: GazeSpec, head_rad: Any, landmarks: Any) -> NormalisedFaces:
    """Normalised faces in full, from any of the forms that `Estimator.predict` takes."""
    if isinstance(faces, NormalisedFaces):
        head_rad = faces.head_rad if head_rad is None else head_rad
        landmarks = faces.landmarks if landmarks is None else landmarks
        faces = faces.patches
    names = [patch.name for patch in spec.patches]
    if isinstance(faces, np.ndarray) and len(names) == 1 and faces.ndim in (3, 4):
        faces = {names[0]: faces[:, None] if faces.ndim == 4 else faces[:, None, ..., None]}
    if not isinstance(faces, dict) or set(faces) != set(names):
        raise InputError(
            f"expected the patches {names} as gazesdk.preprocess.warp.normalise_faces cuts them, "
            f"got {_described(faces)}"
        )
    count = np.shape(faces[names[0]])[:1]
    for patch in spec.patches:
        pixels = faces[patch.name]
        shape = (*count, len(patch.views), patch.height_px, patch.width_px, patch.planes)
        if not isinstance(pixels, np.ndarray) or pixels.dtype != np.uint8 or pixels.shape != shape:
            raise InputError(
                f"expected {patch.name!r} as uint8 shaped {shape}, got {_described(pixels)}"
            )
    return NormalisedFaces(
        faces,
        _numbers("head_rad", head_rad, (*count, 2)) if spec.wants_head else None,
        _numbers("landmarks", landmarks, (*count, 5, 2)) if spec.wants_landmarks else None,
    )


def _numbers(name: str, values: Any, shape: tuple[int, ...]) -> Floats:
    numbers = np.asarray(values)
    if numbers.shape != shape or numbers.dtype.kind not in "fiu" or not np.isfinite(numbers).all():
        raise InputError(
            f"this model needs {name} as finite numbers shaped {shape}, got {_described(values)}"
        )
    return numbers


def _described(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} shaped {value.shape}"
    return f"the patches {list(value)}" if isinstance(value, dict) else type(value).__name__
