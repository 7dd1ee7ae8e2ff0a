import json
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner

from training.__main__ import main


@pytest.fixture
def originals(tmp_path):
    head, portraits = tmp_path / "FaceXModel", tmp_path / "train"
    head.mkdir()
    portraits.mkdir()
    for name, x_cm in (("generic_neutral_mesh", 0), ("identity000", 0.1), ("eyeBlink_L", -0.25)):
        vertices = f"v {x_cm} 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 2\nvt 0 0\n"
        (head / f"{name}.obj").write_text(f"# a quad\n{vertices}f 1/1 2/1 3/1 4/1\n")
    (head / "vertex_indices.json").write_text(json.dumps({"idx_to_landmark_verts": [3, 1]}))
    for name in ("10.jpg", "2.JPG", "notes.txt"):
        (portraits / name).write_text(name)
    (tmp_path / "yunet.onnx").write_text("yunet")
    return [
        "--head",
        head,
        "--portraits",
        portraits,
        "--scenes",
        portraits,
        "--yunet",
        tmp_path / "yunet.onnx",
    ]


def test_originals_are_packed_and_existing_labels_kept(tmp_path, originals):
    assets = tmp_path / "assets"
    (assets / "meshes").mkdir(parents=True)
    np.save(assets / "meshes/000000.npy", np.zeros((2, 478, 3)))
    result = CliRunner().invoke(main, map(str, ["prepare", "--assets", assets, *originals]))
    assert result.exit_code == 0, result.output
    head = np.load(assets / "ict_facekit.npz")
    assert head["neutral_mm"][3].tolist() == [0, 10, 20]
    assert head["triangles"].tolist() == [[0, 1, 2], [0, 2, 3]]
    assert (head["identity_10um"][0, 0, 0], head["expression_10um"][0, 0, 0]) == (100, -250)
    assert head["expression_names"].tolist() == ["eyeBlink_L"]
    assert zipfile.ZipFile(assets / "fairface.zip").namelist() == ["train/2.jpg", "train/10.jpg"]


def test_a_missing_original_names_its_option(tmp_path, originals):
    result = CliRunner().invoke(
        main, map(str, ["prepare", "--assets", tmp_path / "a", *originals[:2]])
    )
    assert result.exit_code == 1
    assert "give --portraits" in result.output


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_labelling_takes_the_first_older_python_that_runs(tmp_path, originals, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    script(tmp_path / "python3.12", "exit 127")
    command = [str(word) for word in ("prepare", "--assets", tmp_path / "a", *originals)]
    refused = CliRunner().invoke(main, command)
    assert refused.exit_code == 1
    assert "needs one of python3.12, python3.11, python3.10" in refused.output

    script(tmp_path / "logger", f'echo "$@" >> {tmp_path}/calls')
    script(tmp_path / "python3.11", f"/bin/mkdir $4/bin; /bin/cp {tmp_path}/logger $4/bin/python")
    assert CliRunner().invoke(main, command).exit_code == 0
    installed, labelled = (tmp_path / "calls").read_text().splitlines()
    assert "mediapipe==0.10.21" in installed
    assert labelled.endswith(f"mesh_labeller.py {tmp_path}/a/fairface.zip {tmp_path}/a/meshes")
