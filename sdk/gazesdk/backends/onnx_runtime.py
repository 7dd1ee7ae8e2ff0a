"""The `cpu` and `cuda` backends. ONNX Runtime is imported here only, with its telemetry off."""

import os
from functools import cache
from typing import Any

from gazesdk.arrays import Tensors
from gazesdk.backends.base import Backend, Precision, Runner
from gazesdk.backends.cpu_features import int8_is_faster, usable_cores
from gazesdk.backends.requirements import missing
from gazesdk.bundle import Bundle, Network
from gazesdk.errors import BackendError, BundleError
from gazesdk.manifest import NetworkRecord, Part, Role

# About 5 ms of one core. Below it, waking sleeping workers at each layer costs what they save.
LARGE_NETWORK_MACS = 250_000_000
_MAX_DEFAULT_THREADS = 4

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
# The exhaustive search would stall at each new number of faces, and TF32 is not FP32.
_CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}
_TYPES = {"uint8": "tensor(uint8)", "float32": "tensor(float)"}


@cache
def onnx_runtime() -> Any:
    # From 1.29 it otherwise reports usage and writes a device id into the home folder.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
    except ImportError as error:
        raise missing("onnxruntime", error) from None
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def new_session(
    graph: bytes, *, threads: int = 1, optimise: bool = True, cuda: bool = False
) -> Any:
    ort = onnx_runtime()
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.log_severity_level = 4  # failures come back as exceptions
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.load_model_format", "ONNX")
    if not optimise:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    providers = [(_CUDA, _CUDA_OPTIONS), _CPU] if cuda else [_CPU]
    session = ort.InferenceSession(
        graph, options, providers, read_config_from_model=0, enable_fallback=0
    )
    session.disable_fallback()
    return session


class SessionRunner(Runner):
    """A session may run on several threads at once, so there is no lock."""

    def __init__(self, session: Any, record: NetworkRecord, precision: Precision) -> None:
        super().__init__(record, precision)
        self._session = session
        self._output_names = list(record.outputs)

    def _run(self, inputs: Tensors) -> Tensors:
        if (session := self._session) is None:
            raise BackendError("the backend is closed")
        try:
            outputs = session.run(self._output_names, inputs)
        except Exception as error:  # ONNX Runtime's errors have no base of their own
            raise BackendError(f"ONNX Runtime failed on {self._record.name}: {error}") from None
        return dict(zip(self._output_names, outputs, strict=True))

    def close(self) -> None:
        self._session = None


def open_cpu(bundle: Bundle, precision: Precision | None, threads: int | None) -> Backend:
    """Unless `precision` says, each network runs in INT8 if that is faster on such a CPU."""
    if precision == "int8" and not any(n.record.int8_faster_with for n in bundle.networks.values()):
        raise BackendError(f"model {bundle.name!r} has no INT8 graph for the CPU")
    runners: dict[Role, Runner] = {}
    for role, network in bundle.networks.items():
        faster_with = network.record.int8_faster_with
        wanted = precision == "int8" if precision else int8_is_faster(faster_with)
        int8 = wanted and faster_with is not None
        session = _load(
            network, "int8_graph" if int8 else "graph", threads=threads or _default_threads(network)
        )
        runners[role] = SessionRunner(session, network.record, "int8" if int8 else "fp32")
    return Backend("cpu", runners)


def has_cuda_provider() -> bool:
    return _CUDA in onnx_runtime().get_available_providers()


def open_cuda(bundle: Bundle) -> Backend:
    if not has_cuda_provider():
        raise missing("onnxruntime-gpu")
    runners: dict[Role, Runner] = {}
    for role, network in bundle.networks.items():
        session = _load(network, "graph", cuda=True)
        # When the provider's libraries do not load, ONNX Runtime goes on with the CPU.
        if session.get_providers()[0] != _CUDA:
            raise missing("CUDA libraries")
        runners[role] = SessionRunner(session, network.record, "fp32")
    return Backend("cuda", runners)


def _default_threads(network: Network) -> int:
    large = network.record.macs >= LARGE_NETWORK_MACS
    return min(usable_cores(), _MAX_DEFAULT_THREADS) if large else 1


def _load(network: Network, part: Part, *, threads: int = 1, cuda: bool = False) -> Any:
    graph = network.graph(part)
    onnx_runtime()  # its absence is not the bundle's fault
    try:
        session = new_session(graph, threads=threads, cuda=cuda)
    except Exception as error:
        kind = BackendError if cuda else BundleError
        raise kind(f"ONNX Runtime cannot load {network.path(part)}: {error}") from None
    for found, stated in (
        (session.get_inputs(), network.record.inputs),
        (session.get_outputs(), network.record.outputs),
    ):
        came = {
            value.name: (value.type, tuple(n if isinstance(n, int) else None for n in value.shape))
            for value in found
        }
        expected = {name: (_TYPES[kind.dtype], kind.shape) for name, kind in stated.items()}
        if came != expected:
            raise BundleError(f"{network.path(part)} has {came}; its manifest says {expected}")
    return session
