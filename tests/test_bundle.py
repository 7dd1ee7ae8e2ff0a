import hashlib
import json
import shutil

import numpy as np
import onnx
import pytest
from google.protobuf.message import DecodeError
from hypothesis import given
from hypothesis import strategies as st

from export.parity import compare
from gazesdk import Estimator, GazeError
from gazesdk.backends import onnx_runtime, open_backend
from gazesdk.bundle import BUNDLED_FOLDER, bundled_names, load_bundle
from gazesdk.graph_check import check_self_contained


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED_FOLDER / "default", tmp_path / "my modèl")


def edit_manifest(folder, edit):
    manifest = json.loads((folder / "manifest.json").read_text())
    edit(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def replace_graph(folder, data):
    (folder / "gaze.onnx").write_bytes(data)
    digest = {"sha256": hashlib.sha256(data).hexdigest(), "size_bytes": len(data)}
    edit_manifest(folder, lambda m: m["networks"]["gaze"]["files"].update(graph=digest))


@pytest.mark.parametrize("name", bundled_names())
@pytest.mark.parametrize("backend", ["cpu:fp32", "cpu:int8"])
def test_bundled_networks_answer_their_references(name, backend):
    bundle = load_bundle(name)
    for role, runner in open_backend(backend, bundle).runners.items():
        inputs, outputs = bundle.networks[role].references()
        assert compare(role, outputs, runner.run(inputs), runner.precision).strain <= 1


def test_a_gaze_network_alone_borrows_the_finder(folder, sample):
    edit_manifest(folder, lambda m: m.update(networks={"gaze": m["networks"]["gaze"]}))
    text = (folder / "manifest.json").read_text()
    (folder / "manifest.json").write_text(text, encoding="utf-8-sig")
    for path in folder.glob("[df]*"):
        path.unlink()
    assert len(Estimator(folder).estimate(sample)) == 3


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda m: m.update(format_version=2), "format_version 2.*upgrade"),
        (lambda m: m.update(run="x"), "unknown field `run`"),
        (lambda m: m["networks"].update({"../gaze": {}}), "not a valid manifest"),
        (lambda m: m["networks"]["gaze"].pop("spec"), "no spec"),
        (lambda m: m["networks"]["gaze"]["spec"]["patches"][0].update(width_px=80), "spec gives"),
        (lambda m: m["networks"]["follower"]["outputs"].pop("scores"), "manifest says"),
    ],
)
def test_a_wrong_manifest_is_named(folder, edit, words):
    edit_manifest(folder, edit)
    with pytest.raises(GazeError, match=words):
        Estimator(folder)


@pytest.mark.parametrize("name", ["manifest.json", "gaze.onnx", "detector.references.npz"])
def test_a_cut_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:200])
    with pytest.raises(GazeError, match=name):
        Estimator(folder)
    (folder / name).unlink()
    with pytest.raises(GazeError, match=name):
        Estimator(folder)


def test_a_link_cannot_leave_the_bundle(folder):
    (folder / "gaze.onnx").symlink_to((folder / "gaze.onnx").rename(folder.parent / "outside"))
    with pytest.raises(GazeError, match="leaves the bundle"):
        Estimator(folder)


def test_a_graph_cannot_name_a_file_or_a_vendors_operator(folder):
    external, foreign = (onnx.load(folder / "gaze.onnx") for _ in range(2))
    external.graph.initializer[0].external_data.add(key="location", value="../outside")
    foreign.graph.node[0].domain = "com.microsoft"
    for model, words in (external, "external file"), (foreign, "outside the ONNX standard"):
        replace_graph(folder, model.SerializeToString())
        with pytest.raises(GazeError, match=words):
            Estimator(folder, backend="cpu:fp32")


@given(st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 255)), max_size=6))
def test_the_graph_check_raises_only_its_own_error_and_lets_no_stranger_through(changes):
    data = np.fromfile(BUNDLED_FOLDER / "default/detector.onnx", np.uint8)
    for position, byte in changes:
        data[position] = byte
    try:
        check_self_contained(data.tobytes(), "graph")
        graph = onnx.ModelProto.FromString(data.tobytes()).graph
    except (GazeError, DecodeError):
        return
    assert not any(node.domain for node in graph.node)
    assert not any(tensor.external_data for tensor in graph.initializer)


def test_cuda_never_falls_back_to_the_cpu(monkeypatch):
    if onnx_runtime.has_cuda_provider():
        pytest.skip("this machine has the CUDA provider")
    with pytest.raises(GazeError, match="pip install onnxruntime-gpu"):
        Estimator(backend="cuda")
    monkeypatch.setattr(onnx_runtime, "has_cuda_provider", lambda: True)
    with pytest.warns(UserWarning), pytest.raises(GazeError, match="CUDA libraries"):
        Estimator(backend="cuda")
