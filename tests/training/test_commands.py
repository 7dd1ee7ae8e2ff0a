import json
import os
import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from click.testing import CliRunner

from export import onnx
from export.precision import lower_network
from gazesdk import Estimator, GazeError
from gazesdk.bundle import load_bundle
from gazesdk.geometry.directions import separation_deg, to_directions
from tests.training import written_sets
from training.__main__ import main
from training.checkpoint import load_checkpoint
from training.datasets.opening import open_set
from training.evaluate import open_model

SLIM = "--set width=0.125 --set hidden=32"
SLIM_HAZE = "--set face_px=48 --set hfabs=1 --set main_rcabs=1 --set backbone_width=0.0625"


@pytest.fixture
def training(tmp_path, monkeypatch):
    """Runs `python -m training` in a folder that holds `data`, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    written_sets.mpii_frames(tmp_path / "data")

    def run(words, exit_code=0):
        result = CliRunner().invoke(main, words.split(), catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.stderr if exit_code else result.stdout

    return run


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("alexnet-lc-fdd7", SLIM),
        ("alexnet-hc-rgb", SLIM),
        ("resnet18-lc-ycbcr", SLIM),
        ("resnet18-lc-custom", f"{SLIM} --set channels=[0,9,70]"),
        ("haze-3x", SLIM_HAZE),
        ("haze-4x", SLIM_HAZE),
    ],
)
def test_three_commands_take_a_model_from_data_to_a_camera(
    training, real_builder, sample, name, settings
):
    printed = training(f"train {name} --data data --epochs 1 {settings}")
    checkpoint, _, bundle = re.search(r"Next: python -m export.onnx (.*)", printed)[1].split()
    exported = CliRunner().invoke(onnx.main, [checkpoint, "--output", bundle, "--no-int8"])
    assert exported.exit_code == 0, exported.output
    with open_model(checkpoint, "cpu") as eager, Estimator(bundle) as estimator:
        assert estimator.spec.normalisation.distance_mm == 1000  # the data's own camera
        faces = open_set(Path("data")).cut(range(6), estimator.spec).faces
        answers_rad = eager.angles_rad(faces), estimator.predict(faces).angles_rad
        assert np.ptp(answers_rad[0], axis=0).max() > 1e-6
        assert separation_deg(*map(to_directions, answers_rad)).max() < 0.05
        assert [face.status for face in estimator.estimate(sample)] == ["ok"] * 3
    network = load_bundle(bundle).networks["gaze"]
    assert real_builder.build(lower_network(network, "fp16", []).graph.serialise(), network.record)


def test_evaluate_and_calibrate_keep_to_the_person_held_out(training):
    training(f"train alexnet-lc-fd1 --data data --epochs 1 --output run {SLIM}")
    checkpoint = "run/alexnet-lc-fd1.safetensors"
    assert list(json.loads(training(f"evaluate {checkpoint} --data data --json"))["people"]) == [
        "p02"
    ]
    calibrate = f"calibrate {checkpoint} --data data --set calibration_epochs=2"
    assert "Error on p02's other faces" in training(calibrate)
    assert "exists" in training(calibrate, exit_code=1)


def test_leave_one_person_out(training):
    printed = training(f"train alexnet-lc-fd1 --data data --epochs 1 --leave-one-out {SLIM}")
    assert re.findall(r"(p\d\d) held out", printed) == ["p00", "p01", "p02"]
    assert "Over 3 people" in printed


def test_a_gate_and_a_probe_each_give_a_static_selection(training):
    training(f"train alexnet-lc-fdd7 --data data --epochs 1 --output run {SLIM}")
    for gate in "", "--gate run/alexnet-lc-fdd7.safetensors":
        assert re.search(
            r"channels=\[\d+,\d+,\d+\]", training(f"channels rank --data data --keep 3 {gate}")
        )


def test_each_channels_picture_adds_up_to_the_face(astronaut):
    from training.channels import isolated

    face = astronaut[80:144, 190:254]
    luma = cv2.cvtColor(face, cv2.COLOR_BGR2GRAY)
    assert np.abs(isolated(face)[0].sum(0) - luma).max() < 0.6


@pytest.mark.parametrize(
    ("words", "table", "published"),
    [
        (
            f"channel-selection --only alexnet-lc-fd1 {SLIM} --set calibration_epochs=1",
            2,
            "alexnet-lc-fd1",
        ),
        ("haze --model haze-lite --only 4:with", 4, "(6.60)"),
    ],
)
def test_reproduce_writes_mean_and_spread_beside_the_published(training, words, table, published):
    command = f"reproduce {words} --data data --epochs 1 --seeds 2 --output out"
    first = training(command)
    assert " ± " in first and published in first
    assert cv2.imread(f"out/table-{table}.png").std() > 10
    assert first.endswith(training(command))  # resumed, with the timings as they were


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train haze-2x --data .", "holds no gaze data"),
        ("train haze-2x --data data --set lamda=1", "lamda"),
        ("train alexnet-lc-custom --data data", "needs one"),
        ("train alexnet-lc-fd1 --data data --test-people p77", "nobody called 'p77'"),
    ],
)
def test_mistakes_are_named(training, words, cause):
    assert cause in training(words, exit_code=1)


def test_a_pickle_is_not_a_checkpoint(tmp_path):
    torch.save({"weight": torch.zeros(1)}, tmp_path / "stranger.pt")
    with pytest.raises(GazeError, match=r"stranger\.pt"):
        load_checkpoint(tmp_path / "stranger.pt")


def test_two_processes_train_one_model(training, repository):
    torchrun = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    train = f"-m training train resnet18-lc-fd1 --data data --epochs 2 {SLIM} --set batch_size=3"
    done = subprocess.run(
        [sys.executable, *torchrun.split(), *train.split(), "--output", "run"],
        env=os.environ | {"PYTHONPATH": str(repository), "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Next: ") == 1
    steps = np.genfromtxt("run/train/curves.csv", delimiter=",", names=True)["step"]
    assert steps.tolist() == [2, 4]  # 11 faces, 6 a step
    assert load_checkpoint("run/resnet18-lc-fd1.safetensors")[1].validation_error_deg > 0
