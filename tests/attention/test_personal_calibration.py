import json
import time

import numpy as np
import pytest

from gazesdk.attention import Calibration, CalibrationError, Profile, Screen, target_grid
from gazesdk.attention.profile import face_views
from gazesdk.errors import GazeError
from gazesdk.geometry.directions import separation_deg, to_angles_rad, to_directions

SCREEN = Screen(24)
SEAT_MM = np.array([0, 60, 600])


@pytest.fixture
def person(face):
    """Someone whose gaze is read with an offset, a shrunk pitch and noise."""
    rng = np.random.default_rng(1)

    def look(target_mm, origin=SEAT_MM, roll_deg=0, offset=(3, -4), gain=(0.7, 1), noise=0.7):
        true = face(at=target_mm, origin=origin, roll_deg=roll_deg)
        view = face_views(true.gaze.origin_mm, true.head.rotation)
        seen_deg = np.degrees(to_angles_rad(view @ true.gaze.direction)) * gain + offset
        direction = to_directions(np.radians(rng.normal(seen_deg, noise))) @ view
        return face(at=origin + direction, origin=origin, roll_deg=roll_deg)

    return look


def collect(look, count=9, looks=20):
    calibration = Calibration("abc123")
    for index, spot in enumerate(target_grid(count)):
        target_mm = SCREEN.position_mm(*spot)
        for frame in range(looks):
            calibration.add(look(target_mm, index, frame), target_mm)
    return calibration


def errors_deg(person, profile, origin=SEAT_MM, roll_deg=0):
    targets_mm = [SCREEN.position_mm(*spot) for spot in np.random.default_rng(2).random((150, 2))]
    faces = [person(target_mm, origin, roll_deg) for target_mm in targets_mm]
    gazes = [profile.correct(face.gaze, face.head) if profile else face.gaze for face in faces]
    return separation_deg(np.array([gaze.direction for gaze in gazes]), targets_mm - origin)


@pytest.mark.parametrize("count", [5, 9, 16])
def test_the_correction_survives_head_movement_and_the_report_is_honest(person, count):
    profile = collect(lambda target_mm, *_: person(target_mm), count).fit()
    before_deg, after_deg = errors_deg(person, None).mean(), errors_deg(person, profile).mean()
    assert after_deg < 1.3 and before_deg > 7
    assert errors_deg(person, profile, np.array([100, 0, 520]), roll_deg=15).mean() < 1.4
    assert profile.report.error_before_deg == pytest.approx(before_deg, abs=0.5)
    assert profile.report.error_deg == pytest.approx(after_deg, abs=0.35)
    seen = person(SCREEN.position_mm(0.5, 0.5))
    radius_deg = profile.correct(seen.gaze, seen.head).uncertainty_deg
    assert 0.5 < (errors_deg(person, profile) < radius_deg).mean() < 0.85


def test_blinks_stray_looks_and_a_missed_target_are_dropped(person, face):
    def look(target_mm, index, frame):
        if frame == 10:
            return face(status="eyes_closed")
        if frame == 15:
            return None
        return person(SCREEN.position_mm(0.5, 2) if frame < 4 or index == 2 else target_mm)

    calibration = collect(look)
    profile = calibration.fit()
    assert (profile.report.targets, profile.report.targets_dropped) == (8, 1)
    assert not {index % 20 for index in calibration.used} & {0, 1, 2, 3, 9, 10, 11, 15}
    assert errors_deg(person, profile).mean() < 1.3


def test_refuses_a_fit_that_is_no_better_than_none(person):
    misses_deg = np.random.default_rng(0).normal(0, 1, (9, 2))
    misses_deg -= misses_deg.mean(0)
    with pytest.raises(CalibrationError, match="no better than none"):
        collect(lambda at, index, _: person(at, offset=misses_deg[index], gain=(1, 1))).fit()


@pytest.mark.parametrize("scale", [(0, 0, 0), (-1, 1, 1)], ids=["stares", "mirrored"])
def test_refuses_a_gaze_that_does_not_follow_the_targets(person, scale):
    with pytest.raises(CalibrationError, match="did not follow"):
        collect(lambda target_mm, *_: person(target_mm * scale)).fit()


def test_refuses_too_few_targets(person):
    with pytest.raises(CalibrationError, match="only 4 of 9"):
        collect(lambda target_mm, index, _: person(target_mm) if index < 4 else None).fit()


def test_sixteen_targets_take_under_a_second_of_computing(person):
    calibration = collect(lambda target_mm, *_: person(target_mm), 16, looks=60)
    began_s = time.process_time()
    calibration.fit()
    assert time.process_time() - began_s < 1


def test_target_grids():
    assert set(target_grid(5)) == {
        (0.07, 0.07),
        (0.93, 0.07),
        (0.07, 0.93),
        (0.93, 0.93),
        (0.5, 0.5),
    }
    assert [len(set(target_grid(count))) for count in range(5, 17)] == list(range(5, 17))
    with pytest.raises(GazeError, match="5 to 16"):
        target_grid(4)


@pytest.fixture
def saved(person, tmp_path):
    profile = collect(lambda target_mm, *_: person(target_mm), 5, looks=5).fit()
    profile.save(tmp_path / "zoé.json")
    return profile, tmp_path / "zoé.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_profile_is_small_and_reads_back_however_it_was_saved(saved, encoding):
    profile, path = saved
    assert path.stat().st_size < 1000 and list(path.parent.iterdir()) == [path]
    path.write_bytes(path.read_text().upper().replace("\n", "\r\n").encode(encoding))
    loaded = Profile.load(path)
    assert (loaded.correction, loaded.report) == (profile.correction, profile.report)
    loaded.check_model("abc123")
    with pytest.raises(GazeError, match="calibrate again"):
        loaded.check_model("def456")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: file.update(version=2), "2 - at `version`"),
        (lambda file: file.pop("gaze_hash"), "missing required field `gaze_hash`"),
        (
            lambda file: file["correction"].update(offset_deg=[0, 1e9]),
            r"correction.offset_deg\[1\]",
        ),
        (lambda file: file.update(colour=1), "unknown field `colour`"),
    ],
)
def test_a_bad_profile_names_the_file_and_the_key(saved, change, cause):
    file = json.loads(saved[1].read_text())
    change(file)
    saved[1].write_text(json.dumps(file))
    with pytest.raises(GazeError, match=f"zoé.json: .*{cause}"):
        Profile.load(saved[1])
