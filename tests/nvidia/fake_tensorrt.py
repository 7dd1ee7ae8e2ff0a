"""A stand-in for TensorRT: an engine is the ONNX graph, run by ONNX Runtime on "device" memory."""

import json
from functools import cache, partial
from pathlib import Path

import numpy as np

from gazesdk.backends.onnx_runtime import new_session

_REAL = json.loads(Path(__file__).with_name("tensorrt_names.json").read_text())
VERSIONS = _REAL["versions"]
_DTYPES = {"tensor(float)": np.float32, "tensor(uint8)": np.uint8}
_ENUMS = (
    "NetworkDefinitionCreationFlag",
    "MemoryPoolType",
    "BuilderFlag",
    "ExecutionContextAllocationStrategy",
)
_session = cache(partial(new_session, optimise=False))


def real_names(version):
    column = VERSIONS.index(version)
    return {name: row[column] for name, row in _REAL["names"].items() if row[column] is not None}


def fake_tensorrt(gpu, version):
    """The module's names. What the real `version` does not have is refused."""
    names = real_names(version)

    class Listed:
        def __getattribute__(self, name):
            value = object.__getattribute__(self, name)
            if name.startswith("_"):
                return value
            counts = names[f"{type(self).__name__}.{name}"]
            return partial(checked_call, value, counts) if callable(value) else value

        def __setattr__(self, name, value):
            assert name.startswith("_") or names[f"{type(self).__name__}.{name}"] == "property"
            object.__setattr__(self, name, value)

    def checked_call(method, counts, *arguments):
        assert counts == "overloaded" or counts[0] <= len(arguments) <= counts[1]
        return method(*arguments)

    loggers = []

    def works(call):
        if not gpu.called(call):
            loggers[0].log(1, f"the reason why {call} failed")
        return call not in gpu.failing

    def start(call, logger):
        gpu.require_context()
        assert loggers in ([], [logger]), "TensorRT keeps its first logger"
        loggers[:] = [logger]
        if not works(call):
            raise TypeError("pybind11::init(): factory function returned nullptr")

    class INetworkDefinition(Listed):
        pass

    class OnnxParser(Listed):
        num_errors = 1

        def __init__(self, network, logger):
            self._network = network

        def parse(self, model):
            self._network._graph = model
            return gpu.called("parse")

        def get_error(self, index):
            return "the reason why parse failed"

    class IOptimizationProfile(Listed):
        def __init__(self):
            self._shapes = {}

        def set_shape(self, name, least, usual, most):
            assert np.less_equal(least, usual).all() and np.less_equal(usual, most).all()
            self._shapes[name] = least, usual, most

    class ITimingCache(Listed):
        def __init__(self, timings):
            self._timings = timings

        def serialize(self):
            return memoryview(self._timings + b"t") if works("serialize") else None

    class IBuilderConfig(Listed):
        def set_memory_pool_limit(self, pool, size_bytes):
            self._workspace_bytes = size_bytes

        def clear_flag(self, flag):
            assert flag == names["BuilderFlag.TF32"]

        def add_optimization_profile(self, profile):
            self._shapes = profile._shapes
            return 0 if works("add_optimization_profile") else -1

        def create_timing_cache(self, timings):
            return ITimingCache(timings) if works("create_timing_cache") else None

        def set_timing_cache(self, timings, ignore_mismatch):
            return works("set_timing_cache")

    class Builder(Listed):
        def __init__(self, logger):
            start("Builder", logger)

        def create_network(self, flags):
            assert flags == 1 << names["NetworkDefinitionCreationFlag.STRONGLY_TYPED"]
            return INetworkDefinition() if works("create_network") else None

        def create_builder_config(self):
            return IBuilderConfig() if works("create_builder_config") else None

        def create_optimization_profile(self):
            return IOptimizationProfile() if works("create_optimization_profile") else None

        def build_serialized_network(self, network, config):
            gpu.require_context()
            assert config._workspace_bytes <= 2**30
            assert config.progress_monitor.step_complete("Building engine", 0) is True
            plan = json.dumps([version, config._shapes]).encode() + b"\n" + network._graph
            return memoryview(plan) if works("build_serialized_network") else None

    class Runtime(Listed):
        def __init__(self, logger):
            start("Runtime", logger)

        def deserialize_cuda_engine(self, plan):
            header, _, graph = plan.partition(b"\n")
            built_by, shapes = json.loads(header)
            assert built_by == version, "a stale engine reached TensorRT"
            return ICudaEngine(graph, shapes) if works("deserialize_cuda_engine") else None

    class ICudaEngine(Listed):
        device_memory_size_v2 = 4096

        def __init__(self, graph, shapes):
            self._session, self._shapes = _session(graph), shapes

        def get_tensor_profile_shape(self, name, profile):
            return self._shapes[name]

        def create_execution_context(self, strategy):
            assert strategy == names["ExecutionContextAllocationStrategy.USER_MANAGED"]
            return IExecutionContext(self) if works("create_execution_context") else None

        def __del__(self):
            gpu.note_release("an engine")

    class IExecutionContext(Listed):
        def __init__(self, engine):
            self._session, self._limits = engine._session, engine._shapes
            self._shapes, self._addresses, self._warm = {}, {}, None

        def set_device_memory(self, address, size_bytes):
            assert len(gpu.memory[address]) >= size_bytes >= ICudaEngine.device_memory_size_v2
            self._scratch = address

        def set_input_shape(self, name, shape):
            least, _, most = self._limits[name]
            self._shapes[name] = shape
            fits = np.less_equal(least, shape).all() and np.less_equal(shape, most).all()
            return works("set_input_shape") and bool(fits)

        def get_tensor_shape(self, name):
            (output,) = [each for each in self._session.get_outputs() if each.name == name]
            rows, *_, height, width = next(iter(self._shapes.values()))
            free = {"batch": rows, "cells_2": height // 8, "cells_3": width // 8}
            return [free.get(n, n) if works("get_tensor_shape") else -1 for n in output.shape]

        def set_tensor_address(self, name, address):
            self._addresses[name] = address
            return works("set_tensor_address")

        def execute_async_v3(self, handle):
            stream, shapes = gpu.streams[handle], dict(self._shapes)
            assert stream.captured is None or self._warm == shapes, "captured before a first run"
            self._warm = shapes
            if ok := works("execute_async_v3"):
                stream.enqueue(
                    partial(run, self._session, shapes, {**self._addresses}, self._scratch)
                )
            return ok

    def run(session, shapes, addresses, scratch):
        assert scratch in gpu.memory

        def tensor(value, shape):
            flat = gpu.memory[addresses[value.name]].view(_DTYPES[value.type])
            return flat[: np.prod(shape)].reshape(shape)

        inputs = {each.name: tensor(each, shapes[each.name]) for each in session.get_inputs()}
        for value, answer in zip(session.get_outputs(), session.run(None, inputs), strict=True):
            tensor(value, answer.shape)[...] = answer + ("arithmetic" in gpu.failing)

    module = {
        "ILogger": type("ILogger", (), {"ERROR": 1}),
        "IProgressMonitor": type("IProgressMonitor", (), {}),
        **{kind.__name__: kind for kind in (Builder, OnnxParser, Runtime)},
    }
    for enum in _ENUMS:
        members = {n.split(".")[1]: value for n, value in names.items() if n.startswith(f"{enum}.")}
        module[enum] = type(enum, (), members)
    assert {*module, "ILogger.ERROR", "IProgressMonitor.step_complete"} <= names.keys()
    return module | {"__version__": version}
