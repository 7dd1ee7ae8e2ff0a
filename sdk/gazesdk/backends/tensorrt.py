"""The `tensorrt` backend. All memory is allocated once, for the engine's largest shapes."""

import math
import threading
import weakref
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from gazesdk.arrays import Tensors
from gazesdk.backends.base import Backend, Precision, Runner
from gazesdk.backends.cuda import CudaGraph, the_gpu, try_capture
from gazesdk.backends.engine_cache import EngineCache, Target
from gazesdk.backends.tensorrt_library import the_tensorrt
from gazesdk.bundle import Bundle
from gazesdk.errors import BackendError
from gazesdk.manifest import NetworkRecord, Role

Shapes = tuple[tuple[int, ...], ...]

# Each of this many input shapes gets a CUDA graph; later ones share a context without one.
MAX_GRAPHS = 40


@dataclass
class _Launch:
    """An execution context fixed to one set of input shapes, and pinned arrays of its shapes."""

    context: Any
    inputs: Tensors
    outputs: Tensors
    graph: CudaGraph | None = None


class _LoadedEngine:
    """An engine and its memory. Every method needs the GPU's context to be current."""

    def __init__(self, record: NetworkRecord) -> None:
        self._record = record
        self._trt, self._gpu = the_tensorrt(), the_gpu()
        self._launches: dict[Shapes, _Launch] = {}
        self._device: dict[str, Any] = {}
        self._pinned: Tensors = {}
        self._lendable: Tensors = {}
        self._lent: dict[int, Tensors] = {}
        self._runtime: Any = None
        self._engine: Any = None
        self._stream: Any = None
        self._scratch: Any = None
        self._spare_context: Any = None

    def load(self, plan: bytes) -> None:
        driver, trt = self._gpu.driver, self._trt
        self._runtime = trt.create(trt.api.Runtime)
        self._engine = trt.check(
            self._runtime.deserialize_cuda_engine(plan), f"load the engine of {self._record.name}"
        )
        self._stream = self._gpu.new_stream()
        self._scratch_bytes = max(self._engine.device_memory_size_v2, 1)
        self._scratch = driver.mem_alloc(self._scratch_bytes)
        self._largest = {
            name: tuple(self._engine.get_tensor_profile_shape(name, 0)[2])
            for name in self._record.inputs
        }
        self._spare_context = self._new_context()
        shapes = self._set_shapes(self._spare_context, tuple(self._largest.values()))
        for name, kind in (self._record.inputs | self._record.outputs).items():
            self._pinned[name] = driver.pagelocked_empty(math.prod(shapes[name]), kind.dtype)
            self._device[name] = driver.mem_alloc(self._pinned[name].nbytes)
            if name in self._record.inputs and None not in kind.shape[1:]:
                self._lendable[name] = driver.pagelocked_empty(shapes[name], kind.dtype)

    def lend(self, batch: int) -> Tensors | None:
        """Pinned inputs that `run` never writes to, so they can be filled without the lock."""
        if len(self._lendable) < len(self._record.inputs):
            return None
        if batch not in self._lent:
            self._lent[batch] = {name: rows[:batch] for name, rows in self._lendable.items()}
        return dict(self._lent[batch])

    def is_lent(self, name: str, array: Any) -> bool:
        return self._lent.get(len(array), {}).get(name) is array

    def run(self, inputs: Tensors) -> Tensors:
        shapes = tuple(inputs[name].shape for name in self._record.inputs)
        launch = self._launches.get(shapes)
        if is_new := launch is None and len(self._launches) < MAX_GRAPHS:
            launch = self._launches[shapes] = self._bind(self._new_context(), shapes)
        launch = launch or self._bind(self._spare_context, shapes)
        for name, pinned in launch.inputs.items():
            source = inputs[name]
            if source.dtype != pinned.dtype:
                raise BackendError(f"input {name} is {source.dtype}; expected {pinned.dtype}")
            if not self.is_lent(name, source):
                pinned[...] = source
                source = pinned
            self._gpu.driver.memcpy_htod_async(self._device[name], source, self._stream)
        if launch.graph:
            launch.graph.launch()
        else:
            self._enqueue(launch)
        self._stream.synchronize()
        if is_new:  # only now: the first enqueue of a shape does work that cannot be captured
            launch.graph = try_capture(self._gpu, self._stream, partial(self._enqueue, launch))
        return {name: pinned.copy() for name, pinned in launch.outputs.items()}

    def release(self) -> None:
        """Drops everything, users of memory first. pycuda frees only in a current context."""
        if self._stream is not None:
            with suppress(self._gpu.driver.Error):
                self._stream.synchronize()
        for graph in [launch.graph for launch in self._launches.values() if launch.graph]:
            graph.destroy()
        self._launches.clear()
        self._spare_context = None
        self._engine = None
        self._runtime = None
        for memory in (self._lent, self._lendable, self._pinned, self._device):
            memory.clear()
        self._scratch = self._stream = None

    def _new_context(self) -> Any:
        """A graph belongs to its context's state, so each has its own; they share one scratch."""
        strategy = self._trt.api.ExecutionContextAllocationStrategy.USER_MANAGED
        context = self._trt.check(
            self._engine.create_execution_context(strategy), "create an execution context"
        )
        context.set_device_memory(int(self._scratch), self._scratch_bytes)
        return context

    def _set_shapes(self, context: Any, shapes: Shapes) -> dict[str, tuple[int, ...]]:
        """The shapes of all inputs and outputs."""
        named = dict(zip(self._record.inputs, shapes, strict=True))
        for name, shape in named.items():
            action = f"take {name} of shape {shape} (the largest is {self._largest[name]})"
            self._trt.check(context.set_input_shape(name, shape), action)
        for name in self._record.outputs:
            named[name] = tuple(context.get_tensor_shape(name))
            if min(named[name], default=0) < 1:
                raise BackendError(f"TensorRT cannot tell the shape of {name} from {shapes}")
        return named

    def _bind(self, context: Any, shapes: Shapes) -> _Launch:
        views = {}
        for name, shape in self._set_shapes(context, shapes).items():
            views[name] = self._pinned[name][: math.prod(shape)].reshape(shape)
            self._trt.check(
                context.set_tensor_address(name, int(self._device[name])), f"bind {name}"
            )
        outputs = {name: views.pop(name) for name in self._record.outputs}
        return _Launch(context, views, outputs)

    def _enqueue(self, launch: _Launch) -> None:
        self._trt.check(launch.context.execute_async_v3(self._stream.handle), "run an engine")
        for name, pinned in launch.outputs.items():
            self._gpu.driver.memcpy_dtoh_async(pinned, self._device[name], self._stream)


class EngineRunner(Runner):
    """Calls from several threads take turns. It is released at exit if nobody closes it."""

    def __init__(self, plan: bytes, record: NetworkRecord, precision: Precision) -> None:
        super().__init__(record, precision)
        self._gpu, self._lock = the_gpu(), threading.Lock()
        self._engine = _LoadedEngine(record)
        self._borrower: int | None = None
        self._release = weakref.finalize(self, _release, self._engine, self._lock)
        try:
            with self._gpu.current():
                self._engine.load(plan)
        except BaseException:
            self._release()
            raise

    def input_buffers(self, batch: int) -> Tensors | None:
        """One thread at a time has them, until it has run them; the others get None."""
        with self._lock:
            thread = threading.get_ident()
            if not 0 < batch <= self._max_batch or self._borrower not in (None, thread):
                return None
            self._borrower = thread
            return self._engine.lend(batch)

    def _run(self, inputs: Tensors) -> Tensors:
        with self._lock:
            if not self._release.alive:
                raise BackendError("the backend is closed")
            try:
                with self._gpu.current():
                    return self._engine.run(inputs)
            finally:
                lent = self._engine.is_lent(self._first_input, inputs[self._first_input])
                if lent and self._borrower == threading.get_ident():
                    self._borrower = None

    def close(self) -> None:
        self._release()


def _release(engine: _LoadedEngine, lock: threading.Lock) -> None:
    with lock, suppress(BackendError), the_gpu().current():
        engine.release()


def open_tensorrt(bundle: Bundle, precision: Precision | None, folder: Path | None) -> Backend:
    target, cache = Target.here(), EngineCache(folder)
    runners: dict[Role, Runner] = {}
    with ExitStack() as on_failure:
        for role, network in bundle.networks.items():
            try:
                engine = cache.find(network, precision, target)
                runners[role] = EngineRunner(engine.plan, network.record, engine.precision)
            except BackendError as error:
                command = cache.build_command(bundle, precision)
                raise BackendError(f"{error}. Build the engines with: {command}") from None
            on_failure.callback(runners[role].close)
        on_failure.pop_all()
    return Backend("tensorrt", runners)
