import gc
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec

import pytest
from click.testing import CliRunner

from export import trt
from gazesdk.backends.cuda import the_gpu
from gazesdk.backends.tensorrt_library import the_tensorrt
from tests.nvidia.fake_cuda import FakeGpu
from tests.nvidia.fake_tensorrt import VERSIONS, fake_tensorrt


@pytest.fixture
def install(monkeypatch, tmp_path):
    """`install(version)` gives this process a GPU with that TensorRT, and an empty cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    gpus = []

    def forget():
        the_gpu.cache_clear()
        the_tensorrt.cache_clear()

    def install(version=VERSIONS[0]):
        gpus.append(gpu := FakeGpu())
        for name, members in {
            "tensorrt": fake_tensorrt(gpu, version),
            "pycuda.driver": gpu.pycuda_driver(),
            "cuda.bindings.driver": gpu.bindings_driver(),
        }.items():
            module = module_from_spec(ModuleSpec(name, None))
            vars(module).update(members)
            monkeypatch.setitem(sys.modules, name, module)
        forget()
        return gpu

    yield install
    gc.collect()
    forget()
    for gpu in gpus:
        assert (gpu.faults, gpu.memory, gpu.graphs) == ([], {}, {})
        assert not any(gpu.depths.values()), "a context was pushed and not popped"


@pytest.fixture
def build():
    """`python -m export.trt` in this process."""
    return lambda *arguments: CliRunner().invoke(
        trt.main, list(map(str, arguments)), catch_exceptions=False
    )
