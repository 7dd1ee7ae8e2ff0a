import csv
import json
import resource
import shutil
import signal
from pathlib import Path

import av
import cv2
import pytest
from PIL import Image

from gazesdk import Estimator, Face
from gazesdk.cli.demo import SAMPLE


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def count_frames(path):
    with av.open(str(path)) as video:
        return sum(1 for _ in video.decode(video=0))


def test_the_demo_draws_and_never_replaces_a_file(gazesdk, sample):
    assert "Found 3 faces" in gazesdk("demo").output
    assert "gaze-demo-2.jpg" in gazesdk("demo").output
    assert (cv2.absdiff(cv2.imread("gaze-demo.jpg"), sample) > 80).sum() > 3000


def test_a_picture_gives_the_estimators_answers_in_every_format(gazesdk, sample):
    assert (
        gazesdk("run", SAMPLE, "--jsonl", "a.jsonl", "--csv", "a.csv", "-o", "a.png").exit_code == 0
    )
    (record,) = records(Path("a.jsonl").read_text())
    assert list(record) == ["source", "frame", "time_s", "faces"]
    assert list(record["faces"][0]) == list(Face.__dataclass_fields__)
    yaws_deg = [face.gaze.yaw_deg for face in Estimator().estimate(sample)]
    assert [face["gaze"]["yaw_deg"] for face in record["faces"]] == pytest.approx(yaws_deg)
    rows = csv.DictReader(Path("a.csv").read_text().splitlines())
    assert [float(row["yaw_deg"]) for row in rows] == pytest.approx(yaws_deg, abs=0.01)
    assert cv2.imread("a.png").shape == sample.shape


def test_a_video_keeps_its_ids_times_and_frames(gazesdk, write_video, sample):
    write_video("in.mkv", [sample] * 4, [0, 0.04, 0.2, 0.21])
    lines = records(gazesdk("run", "in.mkv", "--jsonl", "-", "-o", "out.mp4").stdout)
    assert [line["time_s"] for line in lines] == [0, 0.04, 0.2, 0.21]
    assert [{face["track_id"] for face in line["faces"]} for line in lines] == [{1, 2, 3}] * 4
    assert count_frames("out.mp4") == 4


def test_a_folder_goes_on_after_a_bad_file_and_names_stay_text(gazesdk):
    Path("=in").mkdir()
    Path("=in/a.jpg").write_text("no picture")
    shutil.copy(SAMPLE, '=in/b, "é" 100%.JPG')
    result = gazesdk("run", "=in", "--csv", "out.csv", "-o", "drawn")
    assert result.exit_code == 1
    assert "a.jpg: not a picture" in result.stderr and "1 of 2 files failed" in result.stderr
    rows = csv.DictReader(Path("out.csv").read_text("utf-8").splitlines())
    assert [row["source"] for row in rows] == ['\'=in/b, "é" 100%.JPG'] * 3
    assert [path.name for path in Path("drawn").iterdir()] == ['b, "é" 100%.JPG']


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent.jpg --jsonl kept.txt", "no such file"),
        ("empty.mp4 --jsonl kept.txt", "the file is empty"),
        ("in.jpg -o in.jpg", "replace the input"),
        ("in.jpg --csv link.jpg", "replace the input"),
        ("in.jpg --csv kept.txt --jsonl kept.txt", "written twice"),
        ("in.jpg --model absent --jsonl kept.txt", "no model at 'absent'"),
        ("in.jpg --backend gpu", "unknown backend"),
        ("in.jpg --fov 400", "400"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(gazesdk, words, cause):
    shutil.copy(SAMPLE, "in.jpg")
    Path("link.jpg").symlink_to("in.jpg")
    Path("kept.txt").write_text("mine")
    Path("empty.mp4").touch()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = gazesdk("run", *words.split())
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, cause in line) == (1, True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, "closed pipe"])
def test_an_interrupted_run_leaves_whole_lines_and_a_playable_video(
    start, long_video, tmp_path, ending
):
    process = start("run", long_video, "--jsonl", "-", "--csv", "out.csv", "-o", "out.mp4")
    process.stdout.readline()
    process.stdout.readline()
    if ending == "closed pipe":
        process.stdout.close()
    else:
        process.send_signal(ending)
        assert all(len(line["faces"]) == 3 for line in records(process.stdout.read()))
    assert process.wait(60) == (1 if ending == "closed pipe" else 128 + ending)
    assert process.stderr.read() == ""
    assert 2 <= count_frames(tmp_path / "out.mp4") < 400
    assert (tmp_path / "out.csv").read_text().endswith("\n")


@pytest.mark.parametrize(("option", "name"), [("--jsonl", "out.jsonl"), ("-o", "out.mp4")])
def test_a_full_disk_is_reported_and_what_was_written_is_whole(
    start, long_video, tmp_path, option, name
):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    process = start("run", long_video, option, name, preexec_fn=limit)
    assert process.wait(60) == 1
    assert process.stderr.read() == f"Error: cannot write {name}: File too large\n"
    path = tmp_path / name
    assert (len(records(path.read_text())) if option == "--jsonl" else count_frames(path)) > 5


def test_a_picture_past_the_limit_is_refused_within_2_gb(start, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))

    Image.new("1", (15_000, 15_000)).save(tmp_path / "huge.png")
    process = start("run", "huge.png", "--threads", 1, preexec_fn=limit)
    assert process.wait(60) == 1
    assert "huge.png: the picture is over the limit of 200 megapixels" in process.stderr.read()
