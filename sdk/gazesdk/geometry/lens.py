"""Between pixels and rays, through OpenCV's pinhole and fisheye lens models."""

import numpy as np
from numpy.polynomial.polynomial import polyval

from gazesdk.arrays import Floats

# The radial curve is tabulated, because OpenCV's own inverse diverges at the edge of a wide lens.
_FIELD_RAD = np.linspace(0, np.radians(89.5), 16384)
_MAX_REFINEMENTS = 20
_CONVERGED = 1e-7


class Intrinsics:
    """A camera at one frame size. Pixel centres are at integers."""

    def __init__(
        self, matrix: Floats, distortion: Floats | None = None, fisheye: bool = False
    ) -> None:
        self.matrix = np.array(matrix, float)
        self.matrix.flags.writeable = False
        terms = np.zeros(14)
        if distortion is not None:
            terms[: np.size(distortion)] = np.ravel(distortion)
        self.distorted = bool(fisheye or terms.any())
        self._lens = _Lens(terms, fisheye) if self.distorted else None
        sensor = self.matrix @ _sensor_tilt(*terms[12:])
        self._to_pixels = sensor.T.copy()
        from_pixels = np.linalg.inv(sensor).T
        self._to_rays, self._corner_ray = from_pixels[:2].copy(), from_pixels[2].copy()

    def rays(self, points_px: Floats) -> Floats:
        """Pixels (..., 2) to rays (..., 3) with z = 1."""
        rays = points_px @ self._to_rays + self._corner_ray
        if self._lens is None:
            return rays
        return _homogeneous(self._lens.undistort((rays[..., 0] + 1j * rays[..., 1]) / rays[..., 2]))

    def project(self, points: Floats) -> Floats:
        """Points (..., 3) in the camera's frame to pixels (..., 2)."""
        scaled_px = self.project_homogeneous(points)
        return scaled_px[..., :2] / scaled_px[..., 2:]

    def project_homogeneous(self, points: Floats) -> Floats:
        if self._lens is not None:
            points = _homogeneous(self._lens.distort(points))
        return points @ self._to_pixels


class _Lens:
    """Distortion on the plane z = 1, whose points are written as complex numbers x + iy."""

    def __init__(self, terms: Floats, fisheye: bool) -> None:
        if fisheye:
            ideal = _FIELD_RAD
            radii = ideal * polyval(ideal**2, [1, *terms[:4]])
        else:
            ideal = np.tan(_FIELD_RAD)
            above, below = [1, *terms[[0, 1, 4]]], [1, *terms[5:8]]
            radii = ideal * polyval(ideal**2, above) / polyval(ideal**2, below)
        # Past the field that it was fitted on, a polynomial folds back into the picture.
        # From the fold on, the magnification is held instead.
        folds = np.flatnonzero(~(np.diff(radii) > 0))
        if folds.size:
            fold = max(int(folds[0]), 1)
            radii[fold:] = ideal[fold:] * radii[fold] / ideal[fold]
        self._radii = radii
        self._tangential = complex(terms[3], terms[2])
        self._prism = complex(terms[8], terms[10]), complex(terms[9], terms[11])
        self._symmetric = fisheye or not (self._tangential or any(self._prism))

    def distort(self, points: Floats) -> Floats:
        across, depth = points[..., 0] + 1j * points[..., 1], points[..., 2]
        length = np.abs(across) + 1e-30
        seen = across / length * np.interp(np.arctan2(length, depth), _FIELD_RAD, self._radii)
        return seen if self._symmetric else seen + self._decentring(across / depth)

    def undistort(self, seen: Floats) -> Floats:
        ideal = self._undo_radial(seen)
        for _ in range(0 if self._symmetric else _MAX_REFINEMENTS):
            previous, ideal = ideal, self._undo_radial(seen - self._decentring(ideal))
            if np.abs(ideal - previous).max(initial=0) < _CONVERGED:
                break
        return ideal

    def _undo_radial(self, seen: Floats) -> Floats:
        length = np.abs(seen) + 1e-30
        return seen / length * np.tan(np.interp(length, self._radii, _FIELD_RAD))

    def _decentring(self, ideal: Floats) -> Floats:
        """OpenCV's tangential (p1, p2) and thin prism (s1 to s4) terms."""
        squared = (ideal * ideal.conj()).real
        outward = 2 * self._tangential + self._prism[0] + self._prism[1] * squared
        return squared * outward + self._tangential.conjugate() * ideal * ideal


def _homogeneous(points: Floats) -> Floats:
    rays = np.ones((*np.shape(points), 3))
    rays[..., 0], rays[..., 1] = points.real, points.imag
    return rays


def _sensor_tilt(x_rad: float, y_rad: float) -> Floats:
    """The homography of OpenCV's last two terms, for a sensor that is not square to the lens."""
    cos, sin = np.cos([x_rad, y_rad]), np.sin([x_rad, y_rad])
    about_x = np.array([[1, 0, 0], [0, cos[0], sin[0]], [0, -sin[0], cos[0]]])
    turn = np.array([[cos[1], 0, -sin[1]], [0, 1, 0], [sin[1], 0, cos[1]]]) @ about_x
    x, y, z = turn[:, 2]
    return np.array([[z, 0, -x], [0, z, -y], [0, 0, 1]]) @ turn
