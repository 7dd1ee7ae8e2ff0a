import csv
import multiprocessing
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from gazesdk import Camera, Estimator, GazeError, Status
from gazesdk.face.pose import head_poses
from gazesdk.geometry.directions import separation_deg, to_directions
from gazesdk.preprocess.warp import normalise_faces

ANGLES = ("pitch_deg", "yaw_deg")
SAMPLE_GAZE_DEG = [(16, 4), (-2, -24), (-16, 34)]


@pytest.fixture(scope="module")
def estimator():
    with Estimator(backend="cpu", threads=1) as estimator:
        yield estimator


def angles_deg(face):
    return face.gaze.pitch_deg, face.gaze.yaw_deg


def off_lens_deg(face):
    return separation_deg(face.gaze.direction, -face.gaze.origin_mm)


def test_rendered_heads_give_their_known_gaze_and_place(estimator, sample):
    faces = sorted(estimator.estimate(sample), key=lambda face: face.box[0])
    assert [face.status for face in faces] == [Status.ok] * 3
    directions = np.array([face.gaze.direction for face in faces])
    errors_deg = separation_deg(directions, to_directions(np.radians(SAMPLE_GAZE_DEG)))
    assert errors_deg.mean() < 6 and errors_deg.max() < 8
    assert to_directions(np.radians([angles_deg(face) for face in faces])) == pytest.approx(
        directions
    )
    for face, x_mm, yaw_deg in zip(faces, (-225, 0, 225), (-20, 4, 22), strict=True):
        assert np.linalg.norm(face.gaze.origin_mm - (x_mm, -16, 700)) < 60
        assert face.head.yaw_deg == pytest.approx(yaw_deg, abs=6)


def test_a_real_face_looks_into_the_lens(estimator, astronaut):
    (face,) = estimator.estimate(astronaut)
    assert off_lens_deg(face) < 7
    assert 1 < face.gaze.uncertainty_deg < 12
    assert face.landmarks[:2] == pytest.approx(np.array([(203, 101), (246, 104)]), abs=3)
    assert (face.track_id, face.box_index) == (None, None)


def test_a_mirrored_picture_negates_yaw_and_keeps_pitch(estimator, astronaut):
    picture = np.pad(astronaut, ((0, 0), (0, 300), (0, 0)))  # off the axis, so yaw is far from zero
    (face,), (mirrored,) = estimator.estimate(picture), estimator.estimate(picture[:, ::-1])
    assert abs(face.gaze.yaw_deg) > 8
    assert angles_deg(mirrored) == pytest.approx((face.gaze.pitch_deg, -face.gaze.yaw_deg), abs=1.5)


def test_up_is_up_and_left_is_left_on_real_photographs(estimator, shared_data):
    with zipfile.ZipFile(shared_data / "eval/wall_markers.zip") as archive:
        rows = csv.DictReader(archive.read("labels.csv").decode().splitlines())
        rows = [row for row in rows if {abs(float(row[k])) for k in ANGLES} == {30}][::3]
        assert len(rows) > 8
        for row in rows:
            picture = cv2.imdecode(
                np.frombuffer(archive.read(row["file"]), np.uint8), cv2.IMREAD_COLOR
            )
            if gaze := estimator.estimate(picture)[0].gaze:
                assert all(getattr(gaze, name) * float(row[name]) > 0 for name in ANGLES)


@pytest.mark.parametrize("width_px", [28, 60, 400, 1500])
def test_faces_of_any_size(estimator, astronaut, width_px):
    scale = width_px / 95
    picture = cv2.resize(
        astronaut[40:200, 150:300], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )
    (face,) = estimator.estimate(picture)
    assert face.box[2] == pytest.approx(width_px, rel=0.2)
    assert off_lens_deg(face) < 10


def test_uncertainty_grows_with_smallness_and_blur(estimator, sample):
    def stated_deg(picture):
        return np.mean([face.gaze.uncertainty_deg for face in estimator.estimate(picture)])

    small = cv2.resize(sample, None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA)
    assert stated_deg(small) > 1.2 * stated_deg(sample) < stated_deg(cv2.blur(sample, (11, 11)))


def test_many_faces_come_largest_first(estimator, astronaut):
    tile = astronaut[30:190, 145:305]
    picture = np.tile(tile, (5, 8, 1))
    picture[:320, :320] = cv2.resize(tile, (320, 320))
    faces = estimator.estimate(picture)
    assert len(faces) == 37
    assert faces[0].box[2] > 1.7 * faces[1].box[2]
    assert all(face.gaze for face in faces)


def test_the_callers_boxes_limit_the_search(estimator, sample):
    (face,) = estimator.estimate(sample, boxes=[(0, 0, 60, 60), (620, 60, 300, 320)])
    assert face.box_index == 1
    assert face.box[0] > 620
    assert estimator.estimate(sample, boxes=[]) == []


def test_a_blindfold_withholds_the_gaze(estimator, astronaut):
    picture = cv2.line(astronaut.copy(), (182, 100), (268, 105), (25, 25, 30), 26)
    (face,) = estimator.estimate(picture)
    assert (face.status, face.gaze) == (Status.eyes_hidden, None)


def test_grey_and_strided_arrays_read_like_the_plain_one(estimator, astronaut):
    expected = angles_deg(estimator.estimate(astronaut)[0])
    grey = cv2.cvtColor(astronaut, cv2.COLOR_BGR2GRAY)
    with_alpha = np.dstack([astronaut, grey])
    for picture in grey, grey[..., None], np.asfortranarray(astronaut), with_alpha[..., :3]:
        assert angles_deg(estimator.estimate(picture)[0]) == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("shape", [(480, 640, 3), (1, 1, 3), (2, 3000), (3000, 2), (17, 17)])
def test_no_face_is_an_empty_list(estimator, shape):
    assert estimator.estimate(np.zeros(shape, np.uint8)) == []


@pytest.mark.parametrize(
    ("image", "words"),
    [
        (None, "got NoneType"),
        ("face.jpg", "got str"),
        (np.zeros((0, 0, 3), np.uint8), "empty"),
        (np.zeros((64, 64, 3), np.float32), "got float32"),
        (np.zeros((3, 64, 64), np.uint8), "channels-first"),
        (np.zeros((64, 64, 4), np.uint8), "alpha"),
        (np.zeros((2, 64, 64, 3), np.uint8), r"\(2, 64, 64, 3\)"),
        (np.broadcast_to(np.uint8(0), (15_000, 15_000)), "200 megapixels"),
    ],
)
def test_a_bad_picture_is_named(estimator, image, words):
    with pytest.raises(GazeError, match=words):
        estimator.estimate(image)
    with pytest.raises(GazeError, match=words):
        estimator.tracker().update(image, 0.0)


@pytest.mark.parametrize(
    "arguments",
    [{"min_face_px": 0}, {"min_face_px": "24"}, {"camera": "camera.yaml"}, {"backend": "gpu"}],
)
def test_a_bad_setting_is_named(arguments):
    with pytest.raises(GazeError, match=next(iter(arguments))):
        Estimator(**arguments)


def test_predict_gives_what_estimate_gives(estimator, astronaut):
    intrinsics = Camera().intrinsics(512, 512)
    poses = head_poses(estimator.pipeline.finder.find(astronaut), intrinsics)
    faces, cameras = normalise_faces(astronaut, intrinsics, poses, estimator.spec)
    direction = cameras.to_camera(to_directions(estimator.predict(faces).angles_rad))[0]
    assert direction == pytest.approx(estimator.estimate(astronaut)[0].gaze.direction)
    with pytest.raises(GazeError, match=r"patches \['eyes', 'halves'\]"):
        estimator.predict(np.zeros((1, 224, 224, 3), np.uint8))


def test_a_closed_estimator_says_so(astronaut):
    with Estimator() as estimator:
        pass
    with pytest.raises(GazeError, match="closed"):
        estimator.estimate(astronaut)
    with pytest.raises(GazeError, match="closed"):
        estimator.track(astronaut, 0.0)


def test_two_threads_get_the_answers_of_one(estimator, astronaut, sample):
    def read(picture):
        return [angles_deg(face) for face in estimator.estimate(picture)]

    with ThreadPoolExecutor(2) as pool:
        assert (
            list(pool.map(read, [astronaut, sample] * 10)) == [read(astronaut), read(sample)] * 10
        )


def test_an_estimator_works_in_a_forked_worker(estimator, astronaut):
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    worker = context.Process(
        target=lambda: answers.put(Estimator().estimate(astronaut)), daemon=True
    )
    worker.start()
    (face,) = answers.get(timeout=60)
    assert angles_deg(face) == pytest.approx(angles_deg(estimator.estimate(astronaut)[0]), abs=1e-3)


def test_a_run_imports_no_torch_and_leaves_the_home_folder_alone(tmp_path, repository):
    program = (
        "import sys, cv2, gazesdk\n"
        "assert len(gazesdk.Estimator().estimate(cv2.imread(sys.argv[1]))) == 3\n"
        "assert not {'torch', 'training', 'onnx', 'av'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", program, repository / "sdk/gazesdk/cli/sample.jpg"]
    subprocess.run(command, check=True, env={"HOME": str(tmp_path)})
    assert list(tmp_path.iterdir()) == []
