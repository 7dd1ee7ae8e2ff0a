import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from gazesdk import Camera
from gazesdk.attention import Profile, Screen, target_grid
from gazesdk.cli.main import main


def sit(desktop, folder, key, *arguments):
    script = Path(__file__).with_name("calibration_sitter.py")
    command = [sys.executable, script, key, folder, "me.json", "--screen", "24", *arguments]
    return subprocess.run(
        command, env=desktop, cwd=folder, capture_output=True, text=True, timeout=120
    )


def test_a_person_who_looks_at_the_dots_gets_their_offset_corrected(desktop, tmp_path):
    done = sit(desktop, tmp_path, "space", "--targets", "5", "--keep-samples", "kept")
    assert done.returncode == 0, done.stderr
    assert "gazesdk run 0 --profile me.json --screen 24 --screen-px 960x600" in done.stdout
    profile = Profile.load(tmp_path / "me.json")
    assert profile.correction.offset_deg == pytest.approx((-2, 4), abs=0.2)
    assert profile.report.error_deg < 0.3 and profile.report.samples_dropped == 0
    assert {path.stem for path in tmp_path.glob("*.png")} == {"welcome", "dot", "result"}

    kept = tmp_path / "kept"
    rows = list(csv.DictReader((kept / "labels.csv").read_text().splitlines()))
    assert {row["image"] for row in rows} == {path.name for path in kept.glob("*.jpg")}
    targets_mm = {tuple(float(row[f"target_{axis}_mm"]) for axis in "xyz") for row in rows}
    expected_mm = [
        tuple(Screen(24, (960, 600)).position_mm(*spot).round(2)) for spot in target_grid(5)
    ]
    assert np.allclose(sorted(targets_mm), sorted(expected_mm))
    matrix = Camera.from_file(kept / "camera.yaml").intrinsics(64, 48).matrix
    assert matrix == pytest.approx(Camera().intrinsics(64, 48).matrix)
    assert kept.stat().st_mode & 0o077 == 0


def test_escape_writes_nothing(desktop, tmp_path):
    done = sit(desktop, tmp_path, "Escape", "--keep-samples", "kept")
    assert done.returncode == 1 and "cancelled" in done.stderr and "Traceback" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["welcome.png"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("me.json", "give --screen"),
        ("notes.txt --screen 24", "is no profile"),
        ("me.json --screen 24 --keep-samples .", "not empty"),
        ("notes.txt/me.json --screen 24", "cannot write"),
    ],
)
def test_mistakes_are_found_before_the_dots(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("mine")
    result = CliRunner().invoke(main, ["calibrate", *arguments.split(), "--source", "absent.mp4"])
    assert result.exit_code and cause in result.output
    assert Path("notes.txt").read_text() == "mine"
