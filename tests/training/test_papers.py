import copy
import json

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from scipy.fft import dctn, idctn
from skimage.metrics import structural_similarity

from gazesdk.bundle import load_bundle
from tests.training import written_sets
from training.__main__ import main
from training.datasets.opening import open_set
from training.hardware import training_device
from training.loop import Schedule, fit
from training.models.linear_maps import HighPass
from training.models.listing import cost
from training.recipes import channel_selection, haze, haze_tasks
from training.recipes.feed import Feed, plain_batches
from training.recipes.run import Run
from training.recipes.scoring import mean_error_deg, psnr_db, ssim
from training.recipes.shrinking import matlab_bicubic

FRAMES = np.arange(6)
SLIM = {"width": 0.125, "hidden": 64}
SLIM_HAZE = {"face_px": 48, "hfabs": 1, "main_rcabs": 1, "high_rcabs": 1, "backbone_width": 0.0625}
PUBLISHED_PARAMETERS = {
    "alexnet-lc-rgb": 41_508_226,
    "alexnet-lc-fd0": 12_934_498,
    "alexnet-lc-fd3": 12_778_978,
    "alexnet-lc-fdd7": 13_008_610,
    "alexnet-hc-rgb": 90_426_114,
    "alexnet-hc-fd3": 32_181_186,
    "resnet18-lc-rgb": 11_177_538,
    "resnet18-lc-fd4": 11_173_250,
    "resnet18-hc-rgb": 44_670_082,
    "resnet18-hc-fd4": 44_661_506,
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    written_sets.mpii_frames(folder := tmp_path_factory.mktemp("data"))
    return open_set(folder)


def one_batch(batch):
    return Feed(lambda indices, rng: batch, FRAMES, len(FRAMES))


def haze_and_feed(data, name="haze-2x", **changes):
    network = Run(None).new_network(name, SLIM_HAZE | changes, data)
    cut, plan = data.cut(FRAMES, haze.sharp_spec(network)), haze.HazePlan(degradation="bicubic")
    return network, one_batch(haze.shrunk_batch(cut.faces, cut.angles_rad, network, plan, None))


def changed(before, after):
    old = before.state_dict()
    return {name for name, new in after.state_dict().items() if not torch.equal(old[name], new)}


def test_all_43_models_are_listed_with_the_published_sizes():
    models = json.loads(CliRunner().invoke(main, ["models", "--json"]).stdout)
    assert len(models) == 43
    assert {
        name: models[name]["parameters"] for name in PUBLISHED_PARAMETERS
    } == PUBLISHED_PARAMETERS
    assert round(models["alexnet-lc-fd3"]["macs"] / 1e6) == 213


@pytest.mark.parametrize("name", ["default", "haze-lite"])
def test_a_bundle_states_the_multiply_adds_that_pytorch_counts(name):
    stated = load_bundle(name).networks["gaze"].record.macs
    assert stated == pytest.approx(cost(name)["macs"], rel=0.01)


@pytest.mark.parametrize("name", ["alexnet-lc-fd3", "alexnet-lc-fdd7", "resnet18-lc-fd1"])
def test_a_channel_network_overfits_a_batch(data, tmp_path, name):
    network = Run(None).new_network(name, SLIM, data)
    feed = one_batch(plain_batches(data, network.spec)(FRAMES, None))
    before_deg = mean_error_deg(network.eval(), feed)
    task = channel_selection.AngleTask(feed, feed, channel_selection.ChannelPlan(), "")
    fit(network, task, Schedule(steps=90, rate=2e-3), tmp_path)
    assert mean_error_deg(network, feed) < before_deg / 2
    assert mean_error_deg(network, feed) == mean_error_deg(network, feed)  # no noise in the gate


def test_haze_net_overfits_a_batch(data, tmp_path):
    network, feed = haze_and_feed(
        data, face_px=64, towers=((8, 16), (8, 8, 16)), head_widths=(32, 32)
    )
    task = haze_tasks.AlternatingTask(network, feed, feed, "", 0.1, sr_share=0)
    before = task.validate(network.eval())
    pictures = haze_tasks.SuperResolutionTask(network, feed, feed, "")
    fit(
        network.to(training_device()).enlarger,
        pictures,
        Schedule(steps=30, rate=4e-3),
        tmp_path / "sr",
    )
    fit(
        network,
        task,
        Schedule(steps=120, rate=1e-3, decay="cosine", decay_fraction=1),
        tmp_path / "gaze",
    )
    after = task.validate(network)
    assert after["error_deg"] < before["error_deg"] / 3
    assert after["psnr_db"] > before["psnr_db"] + 6


def test_each_phase_changes_only_its_own_module_statistics_included(data, tmp_path):
    network, feed = haze_and_feed(data, "haze-4x")
    task = haze_tasks.AlternatingTask(network, feed, feed, "", 0.1, 0.5)
    for steps, learner in (1, "enlarger"), (2, "gaze"):
        before = copy.deepcopy(network)
        fit(network, task, Schedule(steps=steps, decay="none"), tmp_path)
        assert {name.split(".")[0] for name in changed(before, network)} == {learner}


def test_the_gaze_loss_reaches_super_resolution(data):
    network, feed = haze_and_feed(data, "haze-3x")
    network.gaze.eval()
    task = haze_tasks.AlternatingTask(network, feed, feed, "", 0.1, 0.5)
    task.losses(network, haze_tasks.on_device_of(network, next(iter(feed))))[
        "alpha_gaze"
    ].backward()
    assert network.enlarger.head.weight.grad.abs().sum() > 0


def test_calibration_leaves_batch_norm_alone(data, tmp_path):
    network = Run(None).new_network("resnet18-lc-fd1", SLIM, data)
    before, plan = copy.deepcopy(network), channel_selection.ChannelPlan(calibration_epochs=2)
    channel_selection.calibrate(network, plan, data, FRAMES, Run(tmp_path))
    moved = changed(before, network)
    assert "backbone.conv1.weight" in moved
    assert not [name for name in moved if ".bn" in name or "downsample.1" in name]


@pytest.mark.parametrize(("shape", "zeroed"), [((28, 28), 78), ((56, 56), 276), ((36, 60), 120)])
def test_the_high_pass_is_the_papers_mask_on_a_whole_dct(shape, zeroed):
    maps = np.random.default_rng(0).random(shape, np.float32)
    low = np.indices(shape).sum(0) < 0.4 * shape[0]
    assert low.sum() == zeroed
    expected = idctn(dctn(maps, norm="ortho") * ~low, norm="ortho")
    assert HighPass(*shape, 0.2)(torch.tensor(maps)).numpy() == pytest.approx(expected, abs=1e-5)


def test_shrinking_and_picture_scores_agree_with_other_libraries(astronaut):
    grey = astronaut[50:162, 170:282, 1].copy()
    sharp = torch.tensor(grey)[None, None] / 255
    small = torch.nn.functional.interpolate(sharp * 255, 28, mode="bicubic", antialias=True)
    assert np.abs(matlab_bicubic(grey, 28) - small[0, 0].numpy())[2:-2, 2:-2].max() < 0.51
    shifted = sharp.roll(1, 3)
    expected = structural_similarity(
        *(each[0, 0].numpy() for each in (sharp, shifted)),
        data_range=1,
        gaussian_weights=True,
        use_sample_covariance=False,
    )
    assert ssim(sharp, shifted).item() == pytest.approx(expected, abs=1e-3)
    assert psnr_db(sharp + 0.1, sharp, 8).item() == pytest.approx(20, abs=1e-3)
