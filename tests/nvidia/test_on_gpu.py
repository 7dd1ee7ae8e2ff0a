"""The real test, for whoever has the hardware: `pytest -m gpu`."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gazesdk import Estimator
from gazesdk.backends.onnx_runtime import has_cuda_provider
from gazesdk.bundle import bundled_names
from gazesdk.geometry.directions import separation_deg

pytestmark = pytest.mark.gpu


def assert_like_the_cpu(estimator, model, picture, limit_deg):
    def directions(source):
        return np.array(
            [
                face.gaze.direction
                for face in sorted(source.estimate(picture), key=lambda f: f.box[0])
            ]
        )

    expected = directions(Estimator(model, backend="cpu:fp32"))
    with ThreadPoolExecutor(2) as pool:
        for found in pool.map(directions, [estimator] * 20):
            assert separation_deg(found, expected).max() < limit_deg


@pytest.mark.parametrize("model", bundled_names())
@pytest.mark.parametrize(("precision", "limit_deg"), [("fp32", 0.15), ("fp16", 0.5), ("int8", 2)])
def test_engines_give_the_cpus_gaze(tmp_path, sample, model, precision, limit_deg):
    command = [sys.executable, "-m", "export.trt", model, f"--{precision}", "--output", tmp_path]
    subprocess.run(command, check=True)
    with Estimator(model, backend="tensorrt", engines=tmp_path) as estimator:
        assert_like_the_cpu(estimator, model, sample, limit_deg)


def test_it_runs_beside_pytorch_and_exits_cleanly(tmp_path):
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs PyTorch with CUDA")
    subprocess.run([sys.executable, "-m", "export.trt", "--output", tmp_path], check=True)
    program = (
        "import sys, torch, gazesdk, gazesdk.bench.workload as workload\n"
        "ones = torch.ones(9, device='cuda')\n"
        "estimator = gazesdk.Estimator(backend='tensorrt', engines=sys.argv[1])\n"
        "for _ in range(3):\n"
        "    assert (len(estimator.estimate(workload.crowd(8))), ones.sum().item()) == (8, 9)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


def test_the_cuda_backend_gives_the_cpus_gaze(sample):
    if not has_cuda_provider():
        pytest.skip("needs onnxruntime-gpu")
    assert_like_the_cpu(Estimator(backend="cuda"), "default", sample, 0.15)
