"""Runs a bundle's networks on the CPU or an NVIDIA GPU. Backends load; only `export` builds."""

import logging
import os
from importlib.util import find_spec
from numbers import Integral
from pathlib import Path

from gazesdk.backends.base import PRECISIONS, Backend, Precision, Runner
from gazesdk.backends.engine_cache import EngineCache
from gazesdk.backends.onnx_runtime import (
    LARGE_NETWORK_MACS,
    has_cuda_provider,
    open_cpu,
    open_cuda,
)
from gazesdk.backends.tensorrt import open_tensorrt
from gazesdk.bundle import Bundle
from gazesdk.errors import BackendError, InputError

__all__ = ["BACKENDS", "Backend", "Runner", "open_backend"]

BACKENDS: dict[str, tuple[Precision, ...]] = {
    "cpu": ("fp32", "int8"),
    "cuda": ("fp32",),
    "tensorrt": PRECISIONS,
}
_CHOICES: dict[str, tuple[str, Precision | None]] = {
    **{name: (name, None) for name in ("auto", *BACKENDS)},
    **{f"{name}:{each}": (name, each) for name, offered in BACKENDS.items() for each in offered},
}
_MAX_THREADS = 256
_log = logging.getLogger(__name__)


def open_backend(
    name: str,
    bundle: Bundle,
    *,
    engines: str | os.PathLike[str] | None = None,
    threads: int | None = None,
) -> Backend:
    """A named backend never falls back. A suffix, as in `cpu:fp32`, fixes the precision."""
    if not isinstance(name, str) or name not in _CHOICES:
        raise BackendError(f"unknown backend {name!r}; expected one of {', '.join(_CHOICES)}")
    if threads is not None and not (isinstance(threads, Integral) and 1 <= threads <= _MAX_THREADS):
        raise InputError(f"threads is {threads!r}; expected None, or 1 to {_MAX_THREADS}")
    if not isinstance(engines, str | os.PathLike | None):
        raise InputError(f"engines is {engines!r}; expected None or a folder")
    folder = None if engines is None else Path(engines)
    kind, precision = _CHOICES[name]
    if kind == "auto":
        backend = _choose(bundle, folder, threads)
    elif kind == "tensorrt":
        backend = open_tensorrt(bundle, precision, folder)
    else:
        backend = open_cuda(bundle) if kind == "cuda" else open_cpu(bundle, precision, threads)
    _log.info("using the %s backend: %s", backend.name, backend.reason)
    return backend


def _choose(bundle: Bundle, engines: Path | None, threads: int | None) -> Backend:
    if (reason := _why_no_engines(bundle, engines)) is None:
        try:
            backend = open_tensorrt(bundle, None, engines)
            backend.reason = "there are engines for this model and GPU"
            return backend
        except BackendError as error:
            reason = str(error)
            _log.warning("not using TensorRT: %s", reason)
    elif engines is not None:
        _log.warning("not using TensorRT: %s", reason)
    # For small networks, launching each layer on the GPU costs more than the CPU needs in all.
    if bundle.networks["gaze"].record.macs >= LARGE_NETWORK_MACS and has_cuda_provider():
        try:
            backend = open_cuda(bundle)
            backend.reason = f"the gaze network is large. {reason}"
            return backend
        except BackendError as error:
            reason = f"{reason}. {error}"
    backend = open_cpu(bundle, None, threads)
    backend.reason = reason
    return backend


def _why_no_engines(bundle: Bundle, engines: Path | None) -> str | None:
    """The quick checks, which start neither TensorRT nor CUDA."""
    if find_spec("tensorrt") is None:
        return "TensorRT is not installed"
    cache = EngineCache(engines)
    if any(cache.files(network) for network in bundle.networks.values()):
        return None
    command = cache.build_command(bundle)
    return f"{cache.folder} has no engines for this model. Build them with: {command}"
