"""The command line and the examples, with the bundled model, on a video of the demo's sample."""

import csv
import json
import re
import runpy
import sys
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from gazesdk import Camera, Estimator
from gazesdk.attention import Profile, Scene
from gazesdk.cli.main import main

REPOSITORY = Path(__file__).parents[2]
SAMPLE = str(files("gazesdk.cli") / "sample.jpg")
# The sample's heads look along (16, 4), (-2, -24) and (-16, 34).
ZONES = """\
[[zone]]
name = "=fenêtre"
kind = "cone"
pitch_deg = -2
yaw_deg = -24
radius_deg = 15
"""


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Three people for 2 s, and then nobody for 1 s."""
    path, picture = str(tmp_path_factory.mktemp("video") / "three.avi"), cv2.imread(SAMPLE)
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"MJPG"), 5, picture.shape[1::-1])
    for frame in range(15):
        writer.write(picture if frame < 10 else picture * 0)
    writer.release()
    return path


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("zones.toml").write_text(ZONES, "utf-8")
    return lambda source, options: CliRunner().invoke(main, ["run", source, *options.split()])


def lines(name):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


def rows(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


def test_zones_events_summary_and_heat_map(run, video):
    result = run(
        video,
        "--zones zones.toml --jsonl f.jsonl --events e.jsonl --summary s.csv --heat-map maps/h.png",
    )
    assert result.exit_code == 0, result.output
    left_to_right = sorted(lines("f.jsonl")[5]["faces"], key=lambda face: face["box"][0])
    assert [face["zones"] for face in left_to_right] == [[], ["=fenêtre"], []]
    looker = left_to_right[1]["track_id"]
    events = [e for e in lines("e.jsonl") if e["track_id"] == looker and e["kind"] != "fixation"]
    assert [e["kind"] for e in events] == [
        "appeared",
        "enter",
        "dwell",
        "face_lost",
        "leave",
        "gone",
    ]
    totals_s = {int(row["track_id"]): float(row["zone_total_s"]) for row in rows("s.csv")}
    assert totals_s.pop(looker) == pytest.approx(2) and list(totals_s.values()) == [0, 0]
    assert {row["zone"] for row in rows("s.csv")} == {"'=fenêtre"}
    assert (cv2.imread("maps/h.png")[..., 2] > 240).any()


def test_a_mirrored_picture_gives_the_same_screen_points(run):
    cv2.imwrite("mirrored.png", cv2.imread(SAMPLE)[:, ::-1])
    assert run(SAMPLE, "--screen 65 --csv plain.csv").exit_code == 0
    assert run("mirrored.png", "--screen 65 --mirrored --csv mirrored.csv").exit_code == 0
    plain_mm, mirrored_mm = (
        sorted(float(row["screen_x_mm"]) for row in rows(name))
        for name in ("plain.csv", "mirrored.csv")
    )
    assert np.ptp(plain_mm) > 500 and mirrored_mm == pytest.approx(plain_mm, abs=60)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--zones zones.toml --events zones.toml", "would replace the input"),
        ("--zones zones.toml --mirrored", "in that file"),
        ("--screen-px 800x600", "needs --screen"),
        ("--heat-map heat.txt --events e.jsonl", "expected one of"),
    ],
)
def test_mistakes_write_nothing(run, video, options, cause):
    result = run(video, options)
    assert result.exit_code and cause in result.output
    assert [path.read_text("utf-8") for path in Path().iterdir()] == [ZONES]


def test_a_picture_has_no_events(run):
    assert "give a video" in run(SAMPLE, "--summary s.csv").output


@pytest.fixture
def example(monkeypatch, capsys):
    def run_example(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(REPOSITORY / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run_example


def test_screen_point_example(example, video):
    assert len(re.findall(r"-?\d+, -?\d+ px, within \d+", example("screen_point.py", video))) == 10


def test_driver_alarm_example(example, video):
    assert "2.6 s: face_lost for 0.6 s" in example("driver_alarm.py", video)


def test_audience_example(example, video, tmp_path):
    assert example("audience.py", video, tmp_path / "heat.png").count("seen for 1.8 s: coffee") == 3
    assert cv2.imread(str(tmp_path / "heat.png")).shape[1] == 960


def test_several_cameras_example(example, video):
    said = example("several_cameras.py", video, video).splitlines()
    assert [line.count(": True") + line.count(": False") for line in said] == [3] * 20 + [0] * 10


def test_calibration_example_finds_a_known_offset(example, tmp_path):
    """Each of the sample's heads alone, and two of them mirrored, stand in for five looks."""
    picture = cv2.imread(SAMPLE)
    matrix = Camera().intrinsics(*picture.shape[1::-1]).matrix
    (tmp_path / "camera.yaml").write_text(f"camera_matrix: {matrix.tolist()}")
    labels = ["image,target_x_mm,target_y_mm,target_z_mm"]
    with Estimator() as estimator:
        for index, (left, flip) in enumerate([(0, 1), (320, 1), (640, 1), (320, -1), (640, -1)]):
            one = picture * 0
            one[:, left : left + 320] = picture[:, left : left + 320]
            cv2.imwrite(str(tmp_path / f"{index}.png"), one[:, ::flip])
            (face,) = estimator.estimate(one[:, ::flip])
            target_mm = face.gaze.origin_mm + 600 * face.gaze.direction + (0, -50, 0)
            labels += [",".join([f"{index}.png", *map(str, target_mm.tolist())])] * 3
    (tmp_path / "labels.csv").write_text("\n".join(labels))
    assert "degrees before" in example("calibrate_from_pictures.py", tmp_path, tmp_path / "me.json")
    offset_deg = Profile.load(tmp_path / "me.json").correction.offset_deg
    assert offset_deg == pytest.approx((np.degrees(50 / 600), 0), abs=1)


@pytest.mark.parametrize("look", [(0, 0), (25, -40), (0, 90)])
def test_ros_pose_points_along_the_gaze(face, look):
    from scipy.spatial.transform import Rotation

    fill_pose = runpy.run_path(str(REPOSITORY / "examples/ros2_gaze.py"))["fill_pose"]
    gaze = face(look, origin=(100, -50, 800)).gaze
    pose = fill_pose(
        SimpleNamespace(position=SimpleNamespace(), orientation=SimpleNamespace()), gaze
    )
    assert vars(pose.position) == {"x": 0.1, "y": -0.05, "z": 0.8}
    turn = Rotation.from_quat([getattr(pose.orientation, axis) for axis in "xyzw"])
    assert turn.apply([1, 0, 0]) == pytest.approx(gaze.direction, abs=1e-6)


def test_ros_camera_info():
    convert = runpy.run_path(str(REPOSITORY / "examples/ros2_gaze.py"))["camera_from_info"]
    k, d = np.array([500.0, 0, 320, 0, 500, 240, 0, 0, 1]), [0.1, 0, 0, 0]
    info = SimpleNamespace(k=k, d=d, width=640, height=480, distortion_model="equidistant")
    assert repr(convert(info)) == repr(Camera(k, d, size_px=(640, 480), fisheye=True))
    assert repr(convert(SimpleNamespace(k=k * 0))) == repr(Camera())


@pytest.mark.parametrize(
    ("name", "look", "zone"),
    [
        ("screen", (-15, -10), "left half"),
        ("car", (15, 0), "road"),
        ("car", (5, -45), "left mirror"),
        ("shop", (-15, -30), "coffee"),
    ],
)
def test_example_zone_files(face, name, look, zone):
    scene = Scene.load(REPOSITORY / "examples" / f"{name}.toml")
    assert scene.zones_hit(face(look, origin=(0, 0, 800)).gaze) == [zone]
