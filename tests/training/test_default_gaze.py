import cv2
import numpy as np
import pytest
import torch

from gazesdk.geometry.directions import head_rotations, to_directions
from gazesdk.geometry.head_model import LANDMARKS_MM
from gazesdk.preprocess.warp import NormalisedFaces
from training.assets.portraits import LOWER_LIDS, UPPER_LIDS
from training.default_gaze.network import SPEC, DefaultGaze
from training.default_gaze.photo_labels import chances_of_lens
from training.default_gaze.task import GazeTask, predict
from training.hardware import to_device
from training.synthetic.face_set import TRUTH, FaceSet, framing
from training.synthetic.lowered_eyes import lower_eyes


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    network = DefaultGaze().eval()
    with torch.no_grad():
        for weight in network.parameters():
            if weight.ndim > 1:
                weight *= 2.2  # so that a fresh network's answers depend on its input
    return network


@pytest.fixture(scope="module")
def patches():
    rng = np.random.default_rng(0)
    return {
        p.name: rng.integers(100, size=(4, 2, p.height_px, p.width_px, 1), dtype=np.uint8)
        for p in SPEC.patches
    }


def test_a_mirrored_face_gets_the_mirrored_answer(network, patches):
    answer = predict(network, NormalisedFaces(patches))
    mirrored = predict(network, NormalisedFaces({k: v[:, ::-1].copy() for k, v in patches.items()}))
    assert np.abs(answer["angles_rad"][:, 1]).max() > 1e-2
    assert mirrored["angles_rad"] * (1, -1) == pytest.approx(answer["angles_rad"], abs=1e-5)
    assert mirrored["eye_state"] == pytest.approx(answer["eye_state"], abs=1e-5)


def test_brightness_does_not_change_the_answer(network, patches):
    answer = predict(network, NormalisedFaces(patches))
    brighter = predict(network, NormalisedFaces({k: v + 120 for k, v in patches.items()}))
    assert brighter["angles_rad"] == pytest.approx(answer["angles_rad"], abs=1e-4)


def test_the_mixture_finds_the_lens_lookers_and_the_bias():
    rng, heads_deg = np.random.default_rng(0), np.random.default_rng(1).normal(0, 15, (4000, 2))
    at_lens = np.arange(4000) < 1600
    truth_deg = np.where(at_lens[:, None], 0, heads_deg + rng.normal(0, 15, (4000, 2)))
    readings_deg = truth_deg + rng.normal((2, -1), (4, 2.5), (4000, 2))
    chances, bias_deg = chances_of_lens(readings_deg, np.full(4000, 5.0), heads_deg)
    assert bias_deg == pytest.approx((2, -1), abs=0.4)
    assert at_lens[chances > 0.7].mean() > 0.85 < (chances > 0.7)[at_lens].mean()


def test_lowering_the_eyes_moves_the_pupils_by_the_angle():
    mesh_px, photo = np.zeros((478, 3)), np.full((120, 300, 3), 200, np.uint8)
    across = np.linspace(-1, 1, 9)
    for x_px, upper, lower in zip((75, 225), UPPER_LIDS, LOWER_LIDS, strict=True):
        for lid, bulge_px in (upper, -20), (lower, 20):
            mesh_px[list(lid), :2] = np.c_[x_px + 52 * across, 60 + bulge_px * (1 - across**2)]
        cv2.circle(photo, (x_px, 60), 5, (0, 0, 0), -1)
    lowered, angle_rad = lower_eyes(photo, mesh_px, 4, 0.25, np.random.default_rng(0))
    assert angle_rad == pytest.approx(0.25)
    assert np.nonzero(lowered < 100)[0].mean() == pytest.approx(60 + 44 * np.sin(0.25), abs=0.3)
    assert lower_eyes(photo, mesh_px, 4, 1.5, np.random.default_rng(0))[1] < 0.8


@pytest.fixture
def raised_eyes(tmp_path, astronaut):
    """A head that points 10 degrees up, whose eyes look 20 degrees higher still."""
    rotation = head_rotations(np.radians([10, 0]), 0)
    matrix, position_mm = framing(rotation, 800), (0, 0, 800)
    seen = (LANDMARKS_MM @ rotation.T + position_mm) @ matrix.T
    direction = to_directions(np.radians([30, 0]))
    row = matrix, seen[:, :2] / seen[:, 2:], rotation, position_mm, direction, 0, 0
    np.save(tmp_path / "0000.truth.npy", np.array([row], TRUTH))
    np.save(tmp_path / "0000.pictures.npy", astronaut[None, :256, 100:356, 1])
    return FaceSet(tmp_path)


def test_the_pitch_gain_stretches_the_eyes_part_alone(raised_eyes):
    task = GazeTask([(raised_eyes, 40)], raised_eyes, pitch_gain=1.5)
    _, angles_rad, _ = task.batch(0, np.random.default_rng(0))
    assert np.degrees(np.nanmean(angles_rad, 0)) == pytest.approx((40, 0), abs=0.5)


def test_steadying_compares_two_shots_of_each_face(raised_eyes, network):
    task = GazeTask([(raised_eyes, 6)], raised_eyes, steady=True)
    inputs, angles_rad, states = to_device(task.batch(0, np.random.default_rng(0)), "cpu")
    assert (
        len(states) == 12 and task.losses(network, (inputs, angles_rad, states))["wobble"] > 0.005
    )
    for rows in (*inputs.values(), angles_rad):
        rows[1::2] = rows[::2]
    assert task.losses(network, (inputs, angles_rad, states))["wobble"] < 0.002
