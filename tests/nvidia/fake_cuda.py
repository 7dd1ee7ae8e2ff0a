"""A stand-in for pycuda and cuda-bindings. Device memory is apart, and streams are lazy."""

import threading
import weakref
from collections import Counter
from enum import IntEnum
from itertools import count
from types import SimpleNamespace

import numpy as np


class CudaError(Exception):
    pass


class Status(IntEnum):
    CUDA_SUCCESS = 0
    CUDA_ERROR_STREAM_CAPTURE_INVALIDATED = 901


class Stream:
    def __init__(self, gpu, flags):
        assert flags == 1, "a blocking stream would wait for PyTorch's"
        self._gpu, self.handle = gpu, next(gpu.handles)
        self.pending, self.captured = [], None
        gpu.streams[self.handle] = self

    def enqueue(self, work):
        self._gpu.require_context()
        (self.pending if self.captured is None else self.captured).append(work)

    def synchronize(self):
        self._gpu.require_context()
        assert self.captured is None, "synchronised during a capture"
        pending, self.pending = self.pending, []
        for work in pending:
            work()


class Allocation:
    def __init__(self, gpu, size_bytes):
        self._gpu, self._address = gpu, next(gpu.handles) << 32
        gpu.memory[self._address] = np.full(size_bytes, 0xFF, np.uint8)  # NaN, as floats

    def __int__(self):
        return self._address

    def __del__(self):
        self._gpu.note_release("device memory")
        del self._gpu.memory[self._address]


class FakeGpu:
    """`failing` names the calls that fail. `faults` lists misuse that CUDA would not forgive."""

    def __init__(self):
        self.name, self.failing, self.faults, self.calls = "Orin", set(), [], Counter()
        self.memory, self.streams, self.graphs, self.handles = {}, {}, {}, count(1)
        self.depths, self._pinned, self.copied_from = Counter(), [], []

    def called(self, name):
        """Counts the call, and says whether it works."""
        self.calls[name] += 1
        return name not in self.failing

    def require_context(self):
        if not self.depths[threading.get_ident()]:
            raise CudaError("invalid device context")

    def note_release(self, what):
        if not self.depths[threading.get_ident()]:
            self.faults.append(f"{what} was released without a context")

    def pycuda_driver(self):
        return {
            "Error": CudaError,
            "init": self._init,
            "Device": self._device,
            "device_attribute": SimpleNamespace(MULTIPROCESSOR_COUNT=16),
            "Stream": lambda flags: Stream(self, flags),
            "mem_alloc": self._mem_alloc,
            "pagelocked_empty": self._pagelocked_empty,
            "memcpy_htod_async": self._to_device,
            "memcpy_dtoh_async": self._to_host,
        }

    def bindings_driver(self):
        return {
            "CUstream": self.streams.__getitem__,
            "CUstreamCaptureMode": SimpleNamespace(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL=1),
            "cuStreamBeginCapture": self._begin_capture,
            "cuStreamEndCapture": self._end_capture,
            "cuGraphInstantiate": lambda graph, flags: self._new_graph(
                "cuGraphInstantiate", self.graphs[graph]
            ),
            "cuGraphLaunch": self._launch,
            "cuGraphDestroy": self.graphs.pop,
            "cuGraphExecDestroy": self.graphs.pop,
        }

    def _init(self):
        if not self.called("init"):
            raise CudaError("cuInit failed: no CUDA-capable device is detected")

    def _device(self, ordinal):
        def move(step):
            self.depths[threading.get_ident()] += step

        context = SimpleNamespace(push=lambda: move(1), pop=lambda: move(-1))
        return SimpleNamespace(
            name=lambda: self.name,
            compute_capability=lambda: (8, 7),
            get_attribute={16: 8}.__getitem__,
            retain_primary_context=lambda: context,
        )

    def _mem_alloc(self, size_bytes):
        self.require_context()
        if not self.called("mem_alloc"):
            raise CudaError("cuMemAlloc failed: out of memory")
        return Allocation(self, size_bytes)

    def _pagelocked_empty(self, shape, dtype):
        self.require_context()
        self.called("pagelocked_empty")
        array = np.full(shape, 77, dtype)
        self._pinned.append(weakref.ref(array))
        return array

    def _pinned_bytes(self, array):
        assert array.flags.c_contiguous
        assert any(array.base is pinned() is not None for pinned in self._pinned), "not pinned"
        return array.reshape(-1).view(np.uint8)

    def _to_device(self, allocation, array, stream):
        source, address = self._pinned_bytes(array), int(allocation)
        self.copied_from.append(array.ctypes.data)
        stream.enqueue(lambda: np.copyto(self.memory[address][: len(source)], source))

    def _to_host(self, array, allocation, stream):
        target, address = self._pinned_bytes(array), int(allocation)
        stream.enqueue(lambda: np.copyto(target, self.memory[address][: len(target)]))

    def _status(self, name):
        return Status(0 if self.called(name) else 901)

    def _begin_capture(self, stream, mode):
        if not (status := self._status("cuStreamBeginCapture")):
            stream.captured = []
        return (status,)

    def _end_capture(self, stream):
        work, stream.captured = stream.captured, None
        return self._new_graph("cuStreamEndCapture", work)

    def _new_graph(self, call, work):
        if status := self._status(call):
            return status, None
        self.graphs[handle := next(self.handles)] = work
        return status, handle

    def _launch(self, graph, stream):
        if not (status := self._status("cuGraphLaunch")):
            for work in self.graphs[graph]:
                stream.enqueue(work)
        return (status,)
