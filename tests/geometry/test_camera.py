import cv2
import numpy as np
import pytest

from gazesdk.errors import GazeError
from gazesdk.geometry.camera import Camera

SIZE_PX = (1280, 720)
MATRIX = np.array([[620.0, 0, 652.3], [0, 618.0, 349.1], [0, 0, 1]])
RATIONAL = [0.62, 0.04, 8e-4, -6e-4, 0.0004, 0.92, 0.15, 0.004]
LENSES = {
    "barrel": [-0.29, 0.095, 1.2e-3, -8e-4, -0.011],
    "pincushion": [0.12, 0.03, -2e-3, 1e-3],
    "rational": RATIONAL,
    "prism and tilt": [*RATIONAL, 1e-3, -2e-4, -1e-3, 1e-4, 0.01, -0.015],
}
GRID_PX = np.stack(np.meshgrid(np.linspace(0, 1279, 17), np.linspace(0, 719, 9)), -1)
ZERO = np.zeros(3)


@pytest.mark.parametrize("size_px", [(640, 480), (480, 640)])
def test_default_sees_60_degrees_across_the_longer_side(size_px):
    edges = Camera().intrinsics(*size_px).rays(np.array([[-0.5, -0.5], np.subtract(size_px, 0.5)]))
    assert np.degrees(np.arctan(edges[:, np.argmax(size_px)])) == pytest.approx([-30, 30])
    assert edges[:, 2] == pytest.approx(1)


@pytest.mark.parametrize("lens", LENSES)
def test_pinhole_lens_agrees_with_opencv_out_to_the_corners(lens):
    intrinsics = Camera(MATRIX, LENSES[lens]).intrinsics(*SIZE_PX)
    rays = intrinsics.rays(GRID_PX)
    seen_px = cv2.projectPoints(rays.reshape(-1, 3), ZERO, ZERO, MATRIX, np.array(LENSES[lens]))[0]
    assert np.abs(seen_px.reshape(GRID_PX.shape) - GRID_PX).max() < 1e-3
    assert np.abs(intrinsics.project(rays * 700) - GRID_PX).max() < 1e-3


def test_fisheye_agrees_with_opencv_out_to_the_corners():
    terms = np.array([-0.06, 0.01, -0.004, 0.0005])
    intrinsics = Camera(MATRIX, terms, fisheye=True).intrinsics(*SIZE_PX)
    rays = intrinsics.rays(GRID_PX)
    assert np.degrees(np.arctan(np.hypot(*rays[0, 0, :2]))) > 70
    seen_px = cv2.fisheye.projectPoints(rays.reshape(-1, 1, 3), ZERO, ZERO, MATRIX, terms)[0]
    assert np.abs(seen_px.reshape(GRID_PX.shape) - GRID_PX).max() < 1e-3
    assert np.abs(intrinsics.project(rays * 700) - GRID_PX).max() < 1e-3


def test_a_point_far_outside_the_view_does_not_fold_back_into_the_frame():
    intrinsics = Camera(MATRIX, [-0.1, 0, 0, 0]).intrinsics(*SIZE_PX)
    assert intrinsics.project(np.array([3.0, 0, 1]))[0] > SIZE_PX[0]


@pytest.mark.parametrize("distortion", [None, LENSES["barrel"]])
def test_any_batch_shape_and_the_principal_point(distortion):
    intrinsics = Camera(MATRIX, distortion).intrinsics(*SIZE_PX)
    assert intrinsics.rays(MATRIX[:2, 2]) == pytest.approx([0, 0, 1], abs=1e-9)
    assert intrinsics.project(intrinsics.rays(np.empty((0, 5, 2)))).shape == (0, 5, 2)


def test_a_smaller_frame_of_the_same_shape_has_the_same_corners():
    camera = Camera(MATRIX, LENSES["barrel"], size_px=SIZE_PX)
    whole = camera.intrinsics(1280, 720).rays(np.array([[-0.5, -0.5], [1279.5, 719.5]]))
    half = camera.intrinsics(640, 360).rays(np.array([[-0.5, -0.5], [639.5, 359.5]]))
    assert half == pytest.approx(whole)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Camera(MATRIX, size_px=SIZE_PX).intrinsics(640, 480), "640 x 480.*1280 x 720"),
        (lambda: Camera(MATRIX).intrinsics(320, 180), "principal point"),
        (lambda: Camera(MATRIX.T), "expected \\[\\[fx"),
        (lambda: Camera(np.eye(4)), "3 x 3"),
        (lambda: Camera(MATRIX * np.nan), "finite"),
        (lambda: Camera("camera.yaml"), "expected numbers"),
        (lambda: Camera(MATRIX, [0.1] * 5, fisheye=True), "got 5 coefficients"),
        (lambda: Camera(MATRIX, size_px=(0, 720)), "image size"),
        (lambda: Camera(distortion=[0.1] * 4), "need its matrix"),
        (lambda: Camera.from_fov(np.pi / 3), "degrees"),
        (lambda: Camera.from_fov(float("nan")), "degrees"),
    ],
)
def test_bad_cameras_name_the_cause(make, cause):
    with pytest.raises(GazeError, match=cause):
        make()
