import json

import cv2
import numpy as np
import onnx
import pytest
from click.testing import CliRunner

from export import parity, trt
from export.precision import lower_network
from gazesdk import GazeError
from gazesdk.bundle import bundled_names, load_bundle

NETWORKS = {
    network.record.name: network
    for name in bundled_names()
    for network in load_bundle(name).networks.values()
}


def graphs_only(folder, *arguments):
    arguments = ["--graphs-only", folder, *arguments]
    return CliRunner().invoke(trt.main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("precision", ["fp32", "fp16", "int8"])
def test_the_real_builder_takes_every_bundled_graph(real_builder, name, precision):
    lowered = lower_network(NETWORKS[name], precision, [])
    graph = lowered.graph.serialise()
    onnx.checker.check_model(graph, full_check=True)
    assert lowered.graph.opset == 18
    kinds = {value.dtype.name for value in lowered.graph.constants.values()}
    assert (
        kinds & {"float16", "int8"}
        == {"fp32": set(), "fp16": {"float16"}, "int8": {"int8"}}[precision]
    )
    assert lowered.share_of_macs > (0.1 if precision == "int8" else 0.9)
    assert len(real_builder.build(graph, NETWORKS[name].record)) > len(graph) / 8


def test_the_real_builder_gives_its_reason(real_builder):
    with pytest.raises(GazeError, match=r"could not parse the graph of follower: .+"):
        real_builder.build(b"not a graph", NETWORKS["follower"].record)


def test_int8_is_calibrated_on_the_users_pictures(tmp_path, astronaut, sample):
    (pictures := tmp_path / "pictures").mkdir()
    cv2.imwrite(str(pictures / "one.JPG"), astronaut)
    cv2.imwrite(str(pictures / "two.png"), sample)
    assert graphs_only(tmp_path, "--int8", "--calibration", pictures).exit_code == 0
    assert (
        json.loads((tmp_path / "parity-int8.json").read_text())["gaze"]["figures"]["mean_deg"] < 0.5
    )
    carried = lower_network(NETWORKS["default"], "int8", []).graph.serialise()
    assert (tmp_path / "gaze-int8.onnx").read_bytes() != carried


def test_pictures_without_a_face_cannot_calibrate(tmp_path):
    cv2.imwrite(str(tmp_path / "wall.png"), np.zeros((90, 120), np.uint8))
    result = graphs_only(tmp_path / "out", "--int8", "--calibration", tmp_path)
    assert (result.exit_code, "no face in the 1 pictures" in result.output) == (1, True)


def test_past_the_limit_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.setitem(parity.MEAN_GAZE_LIMIT_DEG, "fp16", 1e-7)
    result = graphs_only(tmp_path / "out", "--fp16")
    assert (result.exit_code, "fails parity" in result.output) == (1, True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "output", "change", "figure"),
    [
        ("default", "angles_rad", np.radians([0.6, 0]), "mean_deg 0.600"),
        ("default", "angles_rad", np.nan, "mean_deg nan"),
        ("follower", "geometry", (1.5, 0), "landmarks_percent 2."),
        ("follower", "scores", -0.2, "worst_score_change 0.2"),
        ("detector", "cells", np.float32([0, 0.05, 0, 0, 0])[:, None, None], "landmarks_percent"),
    ],
)
def test_parity_notices(name, output, change, figure):
    network = NETWORKS[name]
    outputs = network.references().outputs
    assert parity.compare(network.role, outputs, outputs, "int8").strain == 0
    changed = outputs | {output: outputs[output] + change}
    with pytest.raises(GazeError, match=figure):
        parity.compare(network.role, outputs, changed, "int8").require("it")
