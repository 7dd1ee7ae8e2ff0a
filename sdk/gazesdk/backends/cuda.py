"""The GPU: its primary context through pycuda, and CUDA graphs through cuda-bindings."""

import importlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from gazesdk.backends.requirements import missing
from gazesdk.errors import BackendError

_STREAM_NON_BLOCKING = 1  # so PyTorch's default stream neither waits for ours nor breaks a capture
_log = logging.getLogger("gazesdk")


class Gpu:
    """The first visible GPU. Its primary context is the one that PyTorch and TensorRT use too."""

    def __init__(self) -> None:
        try:
            self.driver: Any = importlib.import_module("pycuda.driver")
        except ImportError as error:
            raise missing("NVIDIA driver" if "libcuda" in str(error) else "pycuda", error) from None
        try:
            self.driver.init()
            device = self.driver.Device(0)
            self.name: str = device.name()
            self.compute_capability = "{}.{}".format(*device.compute_capability())
            self.multiprocessors: int = device.get_attribute(
                self.driver.device_attribute.MULTIPROCESSOR_COUNT
            )
            self._context = device.retain_primary_context()
        except self.driver.Error as error:
            no_gpu = "no CUDA-capable device" in str(error) or "ordinal" in str(error)
            raise missing("NVIDIA GPU" if no_gpu else "NVIDIA driver", error) from None

    @contextmanager
    def current(self) -> Iterator[None]:
        """Makes the context current in this thread. A push without a pop aborts the process."""
        try:
            self._context.push()
            try:
                yield
            finally:
                self._context.pop()
        except self.driver.Error as error:
            raise BackendError(f"CUDA failed: {error}") from None

    def new_stream(self) -> Any:
        return self.driver.Stream(_STREAM_NON_BLOCKING)


@cache
def the_gpu() -> Gpu:
    """One for the process: pycuda leaves a context current when it releases a primary one."""
    return Gpu()


def graph_api() -> Any:
    """pycuda has no CUDA graphs, but cuda-bindings takes its streams."""
    try:
        return importlib.import_module("cuda.bindings.driver")
    except ImportError as error:
        raise missing("cuda-bindings", error) from None


class CudaGraph:
    """The work that `enqueue` puts on `stream`, recorded so that one call repeats it."""

    def __init__(self, stream: Any, enqueue: Callable[[], None]) -> None:
        self._api = api = graph_api()
        self._stream = api.CUstream(stream.handle)
        # Other threads stay free to allocate while this one records.
        mode = api.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        _check(api.cuStreamBeginCapture(self._stream, mode)[0])
        try:
            enqueue()
        except BaseException:
            status, graph = api.cuStreamEndCapture(self._stream)
            if status == 0:
                api.cuGraphDestroy(graph)
            raise
        status, graph = api.cuStreamEndCapture(self._stream)
        _check(status)
        status, self._executable = api.cuGraphInstantiate(graph, 0)
        api.cuGraphDestroy(graph)
        _check(status)

    def launch(self) -> None:
        _check(self._api.cuGraphLaunch(self._executable, self._stream)[0])

    def destroy(self) -> None:
        self._api.cuGraphExecDestroy(self._executable)


def try_capture(gpu: Gpu, stream: Any, enqueue: Callable[[], None]) -> CudaGraph | None:
    """A graph only saves launch time, so the same answers come without one."""
    try:
        return CudaGraph(stream, enqueue)
    except (BackendError, RuntimeError, gpu.driver.Error) as error:
        _log.info("running without a CUDA graph: %s", error)
        return None


def _check(status: Any) -> None:
    if status != 0:
        raise BackendError(f"CUDA failed: {status.name}")
