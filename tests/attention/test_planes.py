import numpy as np
import pytest

from gazesdk.attention import CameraPose, Cone, Plane, Screen, looks_at_camera
from gazesdk.errors import GazeError

WIDTH_MM, HEIGHT_MM = 531.31, 298.86  # of a 24 inch screen


def test_a_person_looking_to_their_right_and_down_is_at_the_right_and_bottom(face):
    point = Screen(24).point(face((-20, 15)).gaze)
    x_mm = WIDTH_MM / 2 + 600 * np.tan(np.radians(15))
    y_mm = 600 * np.tan(np.radians(20)) / np.cos(np.radians(15)) - 10
    assert (point.x_mm, point.y_mm) == pytest.approx((x_mm, y_mm), abs=0.01)
    assert point.x_px == pytest.approx(x_mm / WIDTH_MM * 1920, abs=0.1)
    assert point.y_px == pytest.approx(y_mm / HEIGHT_MM * 1080, abs=0.1)
    assert point.inside


@pytest.mark.parametrize("origin", [(0, 0, 600), (150, 80, 450)])
def test_the_point_stays_when_the_head_moves(face, origin):
    screen = Screen(15.6, (2560, 1600), pose=CameraPose(pitch_deg=-12, roll_deg=3))
    point = screen.point(face(at=screen.position_mm(0.25, 0.75), origin=origin).gaze)
    assert (point.x_px, point.y_px) == pytest.approx((640, 1200))


def test_a_mirrored_camera_gives_the_same_point(face):
    plain = Screen(24, pose=CameraPose((30, 0, 0), -8, 5, 2))
    mirrored = Screen(24, pose=CameraPose((30, 0, 0), -8, 5, 2, mirrored=True))
    expected = plain.point(face((-10, 12), origin=(70, 20, 600)).gaze)
    point = mirrored.point(face((-10, -12), origin=(-70, 20, 600)).gaze)
    assert (point.x_px, point.y_px) == pytest.approx((expected.x_px, expected.y_px))


def test_beside_behind_and_no_gaze(face):
    screen = Screen(24)
    assert not screen.point(face((10, 0)).gaze).inside
    assert screen.point(face((0, 120)).gaze) is None
    assert screen.point(None) is None
    assert screen.miss_deg(face((10, 0)).gaze) == pytest.approx(10 + np.degrees(np.arctan(1 / 60)))
    assert screen.miss_deg(face((0, 180)).gaze) > 90


@pytest.mark.parametrize("yaw_deg", [0, 45])
def test_the_uncertainty_holds_68_percent(face, yaw_deg):
    screen = Screen(24)
    truth = screen.point(face((0, yaw_deg)).gaze)
    errors_deg = np.random.default_rng(0).normal(0, 3 / 1.51, (1500, 2))
    points = [screen.point(face((up, yaw_deg + aside)).gaze) for up, aside in errors_deg]
    misses_px = np.array([np.hypot(p.x_px - truth.x_px, p.y_px - truth.y_px) for p in points])
    assert (misses_px < truth.uncertainty_px).mean() == pytest.approx(0.68, abs=0.04)


@pytest.mark.parametrize(
    ("angles_deg", "in_camera", "in_room"),
    [
        ((90, 0, 0), (0, 0, 1), (0, -1, 0)),
        ((0, 90, 0), (0, 0, 1), (-1, 0, 0)),
        ((0, 0, 90), (1, 0, 0), (0, 1, 0)),
    ],
    ids=["tilts up", "turns left", "rolls clockwise"],
)
def test_signs_of_the_cameras_pose(angles_deg, in_camera, in_room):
    pose = CameraPose((0, 0, 0), *angles_deg)
    assert pose.direction_to_room(np.array(in_camera)) == pytest.approx(in_room, abs=1e-9)


def test_a_table_has_its_top_edge_far_from_the_viewer(face):
    table = Plane((0, 400, 300), (600, 400), pitch_deg=-90)
    point = table.point(face(at=np.array([-200, 400, 150])).gaze)
    assert (point.x_mm, point.y_mm) == pytest.approx((500, 50))


def test_a_cone_is_set_in_the_room(face):
    ahead = Cone(0, 0, 10, pose=CameraPose(pitch_deg=25))
    assert ahead.miss_deg(face((25, 0)).gaze) == 0
    assert ahead.miss_deg(face((0, 0)).gaze) == pytest.approx(15)


def test_looking_at_the_camera_is_not_zero_degrees_at_the_side_of_the_frame(face):
    assert looks_at_camera(face(at=np.zeros(3), origin=(300, 0, 600)).gaze)
    assert not looks_at_camera(face((0, 0), origin=(300, 0, 600)).gaze)
    assert not looks_at_camera(None)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: Screen(0), "diagonal_in"),
        (lambda: Screen(24, (1920, -1)), "size_px"),
        (lambda: Screen(24).region((0, 0, 0, 10)), "box_px"),
        (lambda: Plane((0, 0), (1, 1)), "centre_mm"),
        (lambda: CameraPose(pitch_deg=float("nan")), "pitch"),
        (lambda: Cone(0, 0, -5), "radius_deg"),
    ],
)
def test_bad_shapes_name_the_argument(make, name):
    with pytest.raises(GazeError, match=name):
        make()
