from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from skimage import data

from gazesdk import Camera, Estimator, Status
from gazesdk.geometry.directions import separation_deg

EYES_PX = np.array([(203, 101), (246, 104)])


@pytest.fixture(scope="module")
def estimator():
    return Estimator(backend="cpu")


def shrunk(picture, scale):
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("roll_deg", [-45, -25, 25, 45])
def test_a_rolled_head(estimator, astronaut, roll_deg):
    turn = cv2.getRotationMatrix2D((225, 130), -roll_deg, 1)
    (face,) = estimator.estimate(cv2.warpAffine(astronaut, turn, (450, 260)))
    assert face.landmarks[:2] == pytest.approx(np.c_[EYES_PX, np.ones(2)] @ turn.T, abs=3)
    assert face.head.roll_deg == pytest.approx(roll_deg + 4, abs=5)


def test_dark_and_backlit_faces(estimator, astronaut):
    head = cv2.ellipse(np.zeros_like(astronaut), (225, 110), (65, 85), 0, 0, 360, (1, 1, 1), -1)
    for picture in astronaut // 8, np.where(head, astronaut // 4, 245):
        (face,) = estimator.estimate(picture)
        assert face.landmarks[:2] == pytest.approx(EYES_PX, abs=3)


def test_a_face_that_fills_a_tiny_picture(estimator, sample):
    for left in 90, 370, 640:
        assert len(estimator.estimate(shrunk(sample[60:290, left : left + 230], 0.16))) == 1


def test_small_faces_in_1080p_when_asked_for(estimator, astronaut):
    frame = np.full((1080, 1920, 3), 130, np.uint8)
    for left in 20, 900, 1750:
        frame[700:854, left : left + 154] = shrunk(astronaut, 0.3)
    assert estimator.estimate(frame) == []
    assert [face.status for face in Estimator(min_face_px=24).estimate(frame)] == [Status.ok] * 3


def test_a_face_too_small_to_read_says_so(astronaut):
    (face,) = Estimator(min_face_px=12).estimate(shrunk(astronaut, 0.16))
    assert (face.status, face.gaze) == (Status.too_small, None)


@pytest.mark.parametrize("name", ["coffee", "rocket", "coins", "brick", "page"])
def test_no_face_in_other_photographs(estimator, name):
    assert estimator.estimate(getattr(data, name)()) == []


def test_int8_finds_the_same_faces_and_landmarks(astronaut, sample):
    fp32, int8 = Estimator(backend="cpu:fp32"), Estimator(backend="cpu:int8")
    for picture in astronaut, sample, shrunk(sample, 0.3):
        found = (sorted(each.estimate(picture), key=lambda f: f.box[0]) for each in (fp32, int8))
        for exact, rounded in zip(*found, strict=True):
            moved_px = np.linalg.norm(exact.landmarks - rounded.landmarks, axis=1).mean()
            assert moved_px < 0.02 * np.linalg.norm(exact.landmarks[0] - exact.landmarks[1])


def test_a_wide_lens_gives_the_gaze_of_a_plain_one(estimator, sample):
    matrix, distortion = Camera().intrinsics(960, 380).matrix, np.array([-0.45, 0.1, 0, 0])
    pixels = np.indices((380, 960), np.float32)[::-1].reshape(2, -1).T
    rays = Camera(matrix, distortion).intrinsics(960, 380).rays(pixels)
    places_px = (rays @ matrix.T)[:, :2].reshape(380, 960, 2).astype(np.float32)
    bent = cv2.remap(sample, places_px, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    wide = Estimator(camera=Camera(matrix, distortion))
    found = (
        sorted(faces, key=lambda f: f.box[0])
        for faces in (estimator.estimate(sample), wide.estimate(bent))
    )
    for plain, corrected in zip(*found, strict=True):
        assert separation_deg(plain.gaze.direction, corrected.gaze.direction) < 2
        assert np.linalg.norm(plain.gaze.origin_mm - corrected.gaze.origin_mm) < 25


def test_profiles_beside_easy_faces(estimator, shared_data):
    faces = estimator.estimate(cv2.imread(shared_data / "clips" / "four_people.jpg"))
    noses_px = sorted(face.landmarks[2].tolist() for face in faces)
    assert np.array(noses_px)[:, 0] == pytest.approx([228, 525, 868, 990], abs=25)


def test_a_wrong_proposal_does_not_hide_the_right_one(estimator, sample, monkeypatch):
    finder = estimator.pipeline.finder
    right = np.c_[finder.find(sample).rows[:2, :4], [4, 1.5]]
    upside_down = right[1] * (1, 1, -1.2, -1.2, 0) + (0, 0, 0, 0, 3)
    monkeypatch.setattr(finder, "_propose", lambda _: np.array([right[0], upside_down, right[1]]))
    assert finder.find(sample).rows[:, :2] == pytest.approx(right[:, :2], abs=2)


def test_a_weak_proposal_in_one_box_survives_clutter_in_the_next(estimator, sample, monkeypatch):
    finder = estimator.pipeline.finder
    weak, clutter = np.c_[finder.find(sample).rows[:1, :4], -1], np.array([[5, 5, 0.2, 0, 1]])
    monkeypatch.setattr(finder, "_propose", Mock(side_effect=[weak.copy(), clutter]))
    found = finder.find(sample, [(0, 0, 960, 380), (0, 0, 30, 30)])
    assert found.rows[:, :2] == pytest.approx(weak[:, :2], abs=2)
