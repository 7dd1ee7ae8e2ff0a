import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazesdk.geometry import directions
from gazesdk.geometry.head_model import HeadPoses
from gazesdk.geometry.lens import Intrinsics
from gazesdk.preprocess.spec import GazeSpec, Normalisation, Patch
from gazesdk.preprocess.warp import normalise_faces

# One annotation row of MPIIFaceGaze (p00, day01/0005.jpg) and its published normalised labels.
ROTATION = cv2.Rodrigues(np.array([-0.232179, 0.055685, 0.018205]))[0][None]
TRANSLATION_MM = np.array([[28.351504, 1.174807, 529.783734]])
GAZE = directions.unit(
    np.array([[11.040978, 166.869249, -27.728178]]) - (27.792112, 23.422692, 524.537075)
)
SIX_POINT_CENTRE_MM = (0, 68.595 / 3, 0)

angles_deg = st.floats(-80, 80)


def virtual_cameras(poses, normalisation):
    spec = GazeSpec(normalisation, (Patch("face", 8, 8, 600, "grey"),))
    return normalise_faces(np.zeros((8, 8), np.uint8), Intrinsics(np.eye(3)), poses, spec)[1]


@pytest.mark.parametrize(
    ("scaled", "expected_rad"), [(False, (-0.298274, -0.026523)), (True, (-0.263194, -0.023244))]
)
def test_the_data_sets_test_vector(scaled, expected_rad):
    normalisation = Normalisation(SIX_POINT_CENTRE_MM, 600, distance_scaled=scaled)
    cameras = virtual_cameras(
        HeadPoses(ROTATION, TRANSLATION_MM, np.ones((1, 5, 3))), normalisation
    )
    virtual = cameras.to_virtual(GAZE)
    assert directions.to_angles_rad(virtual)[0] == pytest.approx(expected_rad, abs=2e-6)
    head_rad = directions.head_angles_rad(cameras.rotations @ ROTATION)
    assert head_rad[0] == pytest.approx((0.187968, 0.003837), abs=2e-6)
    assert cameras.to_camera(virtual) == pytest.approx(GAZE)


def test_a_plain_crop_does_not_roll_with_the_head():
    rolled = directions.head_rotations(np.zeros((1, 2)), np.array([0.5]))
    poses = HeadPoses(rolled, np.array([[0.0, 0, 500]]), np.ones((1, 5, 3)))
    plain = virtual_cameras(poses, Normalisation((0, 0, 0), 600, levelled=False))
    assert plain.rotations[0] == pytest.approx(np.eye(3))
    assert virtual_cameras(poses, Normalisation((0, 0, 0), 600)).rotations[0] == pytest.approx(
        rolled[0].T
    )


@pytest.mark.parametrize(
    ("direction", "expected_deg"),
    [((0, 0, -1), (0, 0)), ((0, -1, -1), (45, 0)), ((-1, 0, -1), (0, 45)), ((1, 0, 0), (0, -90))],
)
def test_pitch_is_up_and_yaw_is_image_left(direction, expected_deg):
    angles_rad = directions.to_angles_rad(np.array(direction, float))
    assert np.degrees(angles_rad) == pytest.approx(expected_deg)
    assert directions.to_directions(angles_rad) == pytest.approx(
        direction / np.linalg.norm(direction)
    )


@given(angles_deg, angles_deg, st.floats(-170, 170))
def test_head_angles_survive_a_round_trip(pitch_deg, yaw_deg, roll_deg):
    rotation = directions.head_rotations(np.radians([pitch_deg, yaw_deg]), np.radians(roll_deg))
    assert rotation @ rotation.T == pytest.approx(np.eye(3), abs=1e-9)
    assert np.linalg.det(rotation) == pytest.approx(1)
    assert np.degrees(directions.head_angles_rad(rotation)) == pytest.approx(
        (pitch_deg, yaw_deg), abs=1e-6
    )
    assert directions.head_angles_deg(rotation)[2] == pytest.approx(roll_deg, abs=1e-6)


def test_separation_resolves_tiny_angles():
    a, b = directions.to_directions(np.radians([[10, 20], [10.000001, 20]]))
    assert directions.separation_deg(a, b) == pytest.approx(1e-6, rel=1e-3)
