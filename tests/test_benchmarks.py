import zipfile

import cv2
import pytest

from benchmarks import accuracy, clips, command_line, dct, scaling
from gazesdk.bundle import load_bundle


def test_the_library_routes_compute_the_same_coefficients():
    rows = dct.compare(load_bundle().spec, rounds=1)  # it checks each route before timing it
    assert [row["channels"] for row in rows] == [12, 35, 15, 15, 15, 15]


def test_accuracy_is_measured_from_the_line_to_the_lens(tmp_path, astronaut):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("a.png", cv2.imencode(".png", astronaut)[1].tobytes())
        archive.writestr("labels.csv", "file,pitch_deg,yaw_deg,face_width_px\na.png,0,0,92\n")
    own, *_ = accuracy.compare([tmp_path / "set.zip"], ["default"], None)
    assert own["answered"] == 1 and own["error, deg"] < 7


def test_clips_are_timed_at_three_sizes(tmp_path, write_video, sample):
    clip = write_video(tmp_path / "clip.mp4", [sample] * 7)
    assert [row["height"] for row in clips.compare([clip], "default", None, 1)] == [
        "380",
        "720",
        "1080",
    ]


def test_memory_stays_flat_as_people_come_and_go():
    _, early, *_, last = scaling.endurance("default", 3000)
    assert float(last["memory, MB"]) == pytest.approx(float(early["memory, MB"]), abs=3)


def test_a_longer_video_or_folder_takes_the_same_memory(tmp_path, write_video, sample):
    clip = write_video(tmp_path / "clip.mp4", [sample[::2, ::2].copy()] * 20)
    rows = list(command_line.longer(clip, "default"))
    assert [row["frames"] for row in rows] == ["60", "60", "600", "600"]
    for short, long in zip(rows[:2], rows[2:], strict=True):
        assert long["memory, MB"] < short["memory, MB"] + 10
