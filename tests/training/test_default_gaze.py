import numpy as np
import pytest
import torch

from gazesdk.preprocess.warp import NormalisedFaces
from training.default_gaze.network import SPEC, DefaultGaze
from training.default_gaze.task import predict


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
