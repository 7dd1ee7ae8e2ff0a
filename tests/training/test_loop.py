import csv

import numpy as np
import pytest
import torch
from msgspec.structs import replace
from torch import nn

from gazesdk.errors import GazeError, InputError
from training.loop import Schedule, fit
from training.optimisers import orthogonalise

SCHEDULE = Schedule(steps=40, rate=0.03, muon_rate=0.1, validate_every=20, save_every=5)


def small_network(seed=0):
    torch.manual_seed(seed)
    layers = nn.Conv2d(2, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.Dropout(0.1), nn.Flatten()
    return nn.Sequential(*layers, nn.Linear(16, 1))


class Sums:
    def __init__(self, killed_at=None):
        self.killed_at, self.steps = killed_at, []

    def batch(self, step, rng):
        if step == self.killed_at:
            raise KeyboardInterrupt
        self.steps.append(step)
        inputs = rng.normal(size=(32, 2, 3, 3)).astype(np.float32)
        return {"inputs": inputs, "sums": inputs.sum((1, 2, 3)) / 4}

    def losses(self, network, batch):
        return {"square": (network(batch["inputs"])[:, 0] - batch["sums"]).square().mean()}

    def validate(self, network):
        return {"training_mode": network.training}


def same_weights(a, b):
    return all(map(torch.equal, a.state_dict().values(), b.state_dict().values()))


def test_it_learns_and_writes_curves(tmp_path):
    first, last = fit(small_network(), Sums(), SCHEDULE, tmp_path)
    assert last["loss_square"] < first["loss_square"] / 3
    assert not last["training_mode"]
    rows = csv.DictReader((tmp_path / "curves.csv").read_text().splitlines())
    assert [row["step"] for row in rows] == ["20", "40"]
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_killed_run_ends_with_the_same_weights(tmp_path):
    schedule = replace(SCHEDULE, validate_every=40)
    whole, resumed, task = small_network(), small_network(seed=1), Sums()
    fit(whole, Sums(), schedule, tmp_path / "whole", workers=2)
    with pytest.raises(KeyboardInterrupt):
        fit(small_network(), Sums(killed_at=27), schedule, tmp_path / "killed")
    fit(resumed, task, schedule, tmp_path / "killed")
    assert task.steps[0] == 25
    assert same_weights(whole, resumed)


def test_forked_workers_give_the_same_weights_and_plain_errors(tmp_path):
    alone, helped, task = small_network(), small_network(), Sums()
    task.forked = True
    fit(alone, Sums(), SCHEDULE, tmp_path / "alone")
    fit(helped, task, SCHEDULE, tmp_path / "helped", workers=2)
    assert task.steps == []
    assert same_weights(alone, helped)

    def fail(step, rng):
        raise InputError("a.jpg is not a picture")

    task.batch = fail
    with pytest.raises(InputError, match=r"^a\.jpg is not a picture$"):
        fit(helped, task, SCHEDULE, tmp_path / "failed", workers=2)


def test_a_folder_of_another_run_is_refused(tmp_path):
    fit(small_network(), Sums(), Schedule(steps=2), tmp_path)
    with pytest.raises(InputError, match="seed was 0 and is now 1"):
        fit(small_network(), Sums(), Schedule(steps=2, seed=1), tmp_path)


def test_a_run_starts_from_the_weights_of_another(tmp_path):
    trained, started = small_network(), small_network(seed=1)
    fit(trained, Sums(), Schedule(steps=2), tmp_path / "a")
    schedule = Schedule(steps=1, rate=0, start_from=str(tmp_path / "a/state.safetensors"))
    fit(started, Sums(), schedule, tmp_path / "b")
    assert torch.equal(trained[0].weight, started[0].weight)


def test_divergence_stops_the_run(tmp_path):
    network = small_network()
    nn.init.constant_(network[0].weight, float("nan"))
    with pytest.raises(GazeError, match="diverged at step 0"):
        fit(network, Sums(), SCHEDULE, tmp_path)


@pytest.mark.parametrize(
    ("decay", "expected"),
    [
        ("none", [0.25, 1, 1, 1]),
        ("linear", [0.25, 1, 0.5, 0.25]),
        ("cosine", [0.25, 1, 0.5, 0.146]),
    ],
)
def test_rates_warm_up_hold_and_decay(decay, expected):
    schedule = Schedule(steps=100, warmup_steps=3, decay=decay, decay_fraction=0.4)
    factors = [schedule.rate_factor(step) for step in (0, 60, 80, 90)]
    assert factors == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("shape", [(2, 32, 288), (1, 64, 16)])
@pytest.mark.parametrize("rank", [4, 64])
def test_orthogonalising_equals_the_quintic_on_singular_values(shape, rank):
    torch.manual_seed(0)
    matrices = torch.randn(*shape[:2], rank) @ torch.randn(shape[0], rank, shape[2])
    u, values, vh = torch.linalg.svd(matrices.double(), full_matrices=False)
    values = values / values.norm(dim=1, keepdim=True)
    for _ in range(5):
        values = 3.4445 * values - 4.7750 * values**3 + 2.0315 * values**5
    expected = (u * values[:, None] @ vh).float()
    torch.testing.assert_close(orthogonalise(matrices), expected, atol=2e-3, rtol=0)
