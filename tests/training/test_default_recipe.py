import zipfile

import cv2
import numpy as np
import pytest
import torch
from click.testing import CliRunner

from gazesdk import GazeError
from gazesdk.geometry.directions import to_angles_rad
from gazesdk.geometry.head_model import LANDMARKS_MM
from training.__main__ import main
from training.assets.portraits import _RIGID_POINTS_MM, LOWER_LIDS, UPPER_LIDS, Portraits
from training.checkpoint import load_checkpoint
from training.default_gaze.network import DefaultGaze
from training.default_gaze.photo_labels import (
    label_by_committee,
    label_lens_lookers,
    pitch_bias_rad,
)
from training.synthetic.face_set import TRUTH, EyeState, framing
from training.synthetic.reposed_photos import _OVAL


def face_on_mesh_px(rng):
    mesh_mm = rng.uniform((-45, -35, -10), (45, 80, 0), (478, 3))
    around = np.linspace(0, 2 * np.pi, len(_OVAL), endpoint=False)
    mesh_mm[list(_OVAL)] = np.c_[73 * np.sin(around), 22 - 87 * np.cos(around), 0 * around + 20]
    across = np.linspace(-1, 1, 9)
    for x_mm, upper, lower in zip((-31.5, 31.5), UPPER_LIDS, LOWER_LIDS, strict=True):
        for lid, bulge_mm in (upper, -4), (lower, 4):
            mesh_mm[list(lid), :2] = np.c_[x_mm + 13 * across, bulge_mm * (1 - across**2)]
    mesh_mm[list(_RIGID_POINTS_MM)] = list(_RIGID_POINTS_MM.values())
    return 0.7 * mesh_mm + (112, 102, 0)


@pytest.fixture
def assets(tmp_path, astronaut):
    """Twelve copies of a portrait, a scene and stand-ins for the renders."""
    portrait, folder = astronaut[:224, 112:336], tmp_path / "assets"
    (folder / "meshes").mkdir(parents=True)
    np.save(folder / "meshes/0.npy", [face_on_mesh_px(np.random.default_rng(0))] * 12)
    for name, picture, count in ("fairface", portrait, 12), ("backgrounds", astronaut[300:], 1):
        with zipfile.ZipFile(folder / f"{name}.zip", "w") as archive:
            for number in range(count):
                archive.writestr(f"{number}.jpg", cv2.imencode(".jpg", picture)[1].tobytes())
    np.save(folder / "scene_faces.npy", np.empty((0, 16)))

    matrix, position_mm = framing(np.eye(3), 800), (0, 0, 800)
    seen = (LANDMARKS_MM + position_mm) @ matrix.T
    row = matrix, seen[:, :2] / seen[:, 2:], np.eye(3), position_mm, (0, 0, -1)
    truth = np.array([(*row, state, 0) for state in (0, 0, 0, 1)], TRUTH)
    for name in "renders", "renders-held-out":
        (folder / name).mkdir()
        np.save(folder / name / "0000.truth.npy", truth)
        np.save(folder / name / "0000.pictures.npy", [astronaut[:256, 100:356, 1]] * 4)
    return folder


class Reader(torch.nn.Module):
    """Reads every other face as a look into the lens, and the rest as `yaw_deg` aside."""

    def __init__(self, yaw_deg, uncertainty_deg=4, eye_state=EyeState.open):
        super().__init__()
        self.yaw_rad = torch.nn.Parameter(torch.tensor(float(yaw_deg)).deg2rad())
        self.uncertainty_rad, self.eye_state = np.radians(uncertainty_deg), eye_state

    def forward(self, eyes, halves):
        yaws_rad = self.yaw_rad * (torch.arange(len(eyes)) % 2)
        return {
            "angles_rad": torch.stack([0 * yaws_rad, yaws_rad], 1),
            "uncertainty_rad": torch.full((len(eyes),), self.uncertainty_rad),
            "eye_state": torch.eye(3)[[self.eye_state] * len(eyes)],
        }


def sorted_yaws_deg(labels):
    return np.sort(np.degrees(to_angles_rad(labels["direction"]))[:, 1])


def test_lens_lookers_come_twice_and_a_committee_labels_each_once(assets):
    portraits = Portraits(assets)
    alone = label_lens_lookers(Reader(20), portraits, portraits.training)
    assert sorted_yaws_deg(alone) == pytest.approx([0] * 10 + [20] * 5, abs=0.1)
    together = label_by_committee([Reader(20), Reader(30)], portraits, portraits.training)
    assert sorted_yaws_deg(together) == pytest.approx([0] * 5 + [25] * 5, abs=0.1)
    assert sorted(together["portrait"]) == [1, 2, 3, 4, 5, 6, 7, 8, 9, 11], "0 and 10 are held out"


def test_hidden_eyes_are_kept_and_no_labels_at_all_is_an_error(assets):
    portraits = Portraits(assets)
    hidden = label_by_committee([Reader(20, 30, EyeState.hidden)], portraits, portraits.training)
    assert hidden["eye_state"].tolist() == [EyeState.hidden] * 10
    with pytest.raises(GazeError, match="could label no portrait"):
        label_by_committee([Reader(20, 30)], portraits, portraits.training)


def test_centring_takes_out_a_bias_of_pitch(assets):
    torch.manual_seed(0)
    network, portraits = DefaultGaze().eval(), Portraits(assets)
    before_rad = pitch_bias_rad(network, portraits, portraits.training)
    network.shift_pitch(0.05 - before_rad)
    assert pitch_bias_rad(network, portraits, portraits.training) == pytest.approx(0.05, abs=0.002)


def test_the_recipe_runs_every_stage_and_resumes_to_the_same_weights(assets, tmp_path):
    output = tmp_path / "run"

    def train():
        words = ["train", "default", "--assets", assets, "--output", output, "--length", 0.0002]
        result = CliRunner().invoke(main, map(str, words), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        network, *_ = load_checkpoint(output / "default.safetensors")
        return torch.nn.utils.parameters_to_vector(network.parameters())

    weights = train()
    assert weights.isfinite().all()
    states = [path.read_bytes() for path in output.glob("**/state.safetensors")]
    assert len(set(states)) == 5 + 2 * 3, "every stage of the network and its advisers"
    (output / "committee/state.safetensors").unlink()
    assert torch.equal(train(), weights)
