"""A camera's intrinsics and lens distortion, as users know them."""

import math
from numbers import Real
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from gazesdk.arrays import Floats
from gazesdk.errors import InputError
from gazesdk.geometry.lens import Intrinsics

__all__ = ["DEFAULT_FOV_DEG", "Camera", "Intrinsics"]

DEFAULT_FOV_DEG = 60.0
_PINHOLE_TERMS = (4, 5, 8, 12, 14)


class Camera:
    """A camera, from a 3 x 3 matrix, `from_fov` or `from_file`.

    `Camera()` sees 60 degrees across the longer side of any frame. `distortion` is in OpenCV's
    order. `size_px` is the (width, height) at which the matrix was measured: frames of that shape
    may then have any resolution, and others are refused. Without it the matrix is used as it is.
    """

    def __init__(
        self,
        matrix: ArrayLike | None = None,
        distortion: ArrayLike | None = None,
        *,
        size_px: tuple[int, int] | None = None,
        fisheye: bool = False,
    ) -> None:
        if matrix is None and (distortion is not None or size_px is not None or fisheye):
            raise InputError("a camera's distortion, size_px and fisheye need its matrix too")
        self._matrix = None if matrix is None else _checked_matrix(matrix)
        self._distortion = _checked_distortion(distortion, fisheye)
        self._size_px = None if size_px is None else _checked_size(size_px)
        self._fisheye = fisheye
        self._fov_deg = DEFAULT_FOV_DEG
        self._by_size: dict[tuple[int, int], Intrinsics] = {}
        if self._size_px is not None:
            self.intrinsics(*self._size_px)

    @classmethod
    def from_fov(cls, fov_deg: float) -> "Camera":
        """A camera without distortion that sees `fov_deg` across the frame's longer side."""
        if not isinstance(fov_deg, Real) or not 3.2 <= fov_deg < 180:
            raise InputError(f"got a field of view of {fov_deg!r}; expected 3.2 to 180 degrees")
        camera = cls()
        camera._fov_deg = float(fov_deg)
        return camera

    @classmethod
    def from_file(cls, path: str | PathLike[str]) -> "Camera":
        """Read an OpenCV (YAML, XML, JSON) or ROS (YAML) calibration file."""
        from gazesdk.geometry.camera_file import read_camera

        return read_camera(path)

    def intrinsics(self, width_px: int, height_px: int) -> Intrinsics:
        """The camera at one frame size."""
        if (found := self._by_size.get((width_px, height_px))) is None:
            if len(self._by_size) >= 16:  # a folder of photographs has any number of sizes
                self._by_size.clear()
            found = Intrinsics(
                self._matrix_at(width_px, height_px), self._distortion, self._fisheye
            )
            self._by_size[width_px, height_px] = found
        return found

    def _matrix_at(self, width_px: int, height_px: int) -> Floats:
        if self._matrix is None:
            focal_px = max(width_px, height_px) / 2 / math.tan(math.radians(self._fov_deg) / 2)
            return np.array(
                [[focal_px, 0, (width_px - 1) / 2], [0, focal_px, (height_px - 1) / 2], [0, 0, 1]]
            )
        own_width_px, own_height_px = self._size_px or (width_px, height_px)
        x, y = width_px / own_width_px, height_px / own_height_px
        if abs(x / y - 1) > 0.01:
            raise InputError(
                f"got a frame of {width_px} x {height_px}, but the camera was calibrated at "
                f"{own_width_px} x {own_height_px}; expected a frame of that shape"
            )
        matrix = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]]) @ self._matrix
        centre_x, centre_y = matrix[:2, 2]
        if self._size_px is None and not (0 < centre_x < width_px and 0 < centre_y < height_px):
            raise InputError(
                f"got a frame of {width_px} x {height_px}, but the camera's principal point is "
                f"({centre_x:g}, {centre_y:g}); give the size at which it was calibrated"
            )
        return matrix

    def __repr__(self) -> str:
        if self._matrix is None:
            return f"Camera.from_fov({self._fov_deg:g})"
        distortion = None if self._distortion is None else self._distortion.tolist()
        return (
            f"Camera({self._matrix.tolist()}, {distortion}, size_px={self._size_px}, "
            f"fisheye={self._fisheye})"
        )


def _finite(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.array(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: expected numbers ({error})") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name}: got {array.tolist()}; expected finite numbers")
    return array


def _checked_matrix(values: ArrayLike) -> Floats:
    matrix = _finite("camera matrix", values)
    if matrix.shape not in ((3, 3), (9,)):
        raise InputError(f"camera matrix: got shape {matrix.shape}; expected 3 x 3")
    matrix = matrix.reshape(3, 3)
    if min(matrix[0, 0], matrix[1, 1]) < 1 or matrix[1, 0] or matrix[2].tolist() != [0, 0, 1]:
        raise InputError(
            f"camera matrix: got {matrix.tolist()}; expected [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] "
            "with positive focal lengths in pixels"
        )
    return matrix


def _checked_distortion(values: ArrayLike | None, fisheye: bool) -> Floats | None:
    terms = _finite("distortion", [] if values is None else values).ravel()
    if terms.size not in (0, *((4,) if fisheye else _PINHOLE_TERMS)):
        expected = "4 for a fisheye lens" if fisheye else "4, 5, 8, 12 or 14"
        raise InputError(f"distortion: got {terms.size} coefficients; expected {expected}")
    return terms if terms.size else None


def _checked_size(values: ArrayLike) -> tuple[int, int]:
    size_px = _finite("image size", values)
    if size_px.shape != (2,) or size_px.min() < 1 or (size_px % 1).any():
        raise InputError(f"image size: got {values!r}; expected a width and a height in pixels")
    return int(size_px[0]), int(size_px[1])
