"""From a typed ONNX graph to a TensorRT engine. The same calls serve TensorRT 10.3 to 11."""

from collections.abc import Callable
from typing import Any

from gazesdk._native import CELL_PX
from gazesdk.backends.base import MAX_BATCH
from gazesdk.backends.tensorrt_library import TensorRT
from gazesdk.errors import BackendError
from gazesdk.face.detector import MAX_SIDE_PX
from gazesdk.manifest import NetworkRecord, Shape

_USUAL_SIDE_PX = 256  # of the detector's pyramid, for a camera's frame


class EngineBuilder:
    """Builds engines that share one timing cache. `on_phase` hears what TensorRT is doing."""

    def __init__(
        self,
        trt: TensorRT,
        workspace_bytes: int,
        timings: bytes = b"",
        on_phase: Callable[[str], None] = lambda name: None,
    ) -> None:
        self._trt, self._workspace_bytes, self.timings = trt, workspace_bytes, timings
        self._builder = trt.create(trt.api.Builder)
        self._monitor = _monitor(trt.api, on_phase)

    def build(self, graph: bytes, record: NetworkRecord) -> bytes:
        trt, api, builder = self._trt, self._trt.api, self._builder
        # Precision comes from the graph's types: TensorRT 11 has no other way to ask for it.
        typed = 1 << int(api.NetworkDefinitionCreationFlag.STRONGLY_TYPED)
        network = trt.check(builder.create_network(typed), "create a network")
        parser = api.OnnxParser(network, trt.logger)
        if not parser.parse(graph):
            reasons = "; ".join(str(parser.get_error(i)) for i in range(parser.num_errors))
            raise BackendError(f"TensorRT could not parse the graph of {record.name}: {reasons}")

        config = trt.check(builder.create_builder_config(), "create a configuration")
        config.set_memory_pool_limit(api.MemoryPoolType.WORKSPACE, self._workspace_bytes)
        config.clear_flag(api.BuilderFlag.TF32)  # what was kept in FP32 was kept for a reason
        config.progress_monitor = self._monitor
        profile = trt.check(builder.create_optimization_profile(), "create a profile")
        for name, kind in record.inputs.items():
            profile.set_shape(name, *_shape_range(kind.shape))
        trt.check(config.add_optimization_profile(profile) >= 0, "add the profile")
        cache = self._attach_timings(config)
        plan = trt.check(builder.build_serialized_network(network, config), f"build {record.name}")
        if cache is not None and (timings := cache.serialize()) is not None:
            self.timings = bytes(timings)
        return bytes(plan)

    def _attach_timings(self, config: Any) -> Any:
        """The cache only saves time, so one that TensorRT refuses gives way to an empty one."""
        for timings in dict.fromkeys((self.timings, b"")):
            cache = config.create_timing_cache(timings)
            if cache is not None and config.set_timing_cache(cache, False):
                return cache
        return None


def _shape_range(shape: Shape) -> list[tuple[int, ...]]:
    """The least, the usual and the largest shape."""
    return [
        (shape[0] or rows, *(length or side_px for length in shape[1:]))
        for rows, side_px in ((1, CELL_PX), (1, _USUAL_SIDE_PX), (MAX_BATCH, MAX_SIDE_PX))
    ]


def _monitor(api: Any, on_phase: Callable[[str], None]) -> Any:
    class Monitor(api.IProgressMonitor):
        def phase_start(self, phase_name: str, parent_phase: str, num_steps: int) -> None:
            pass

        def phase_finish(self, phase_name: str) -> None:
            pass

        def step_complete(self, phase_name: str, step: int) -> bool:
            try:
                on_phase(phase_name)
            except KeyboardInterrupt:  # TensorRT swallows exceptions; False cancels the build
                return False
            return True

    return Monitor()
