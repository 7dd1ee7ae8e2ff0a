"""`gazesdk info`: what is installed, what is missing, and the command that fixes it."""

import platform
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import click

from gazesdk.cli import options
from gazesdk.errors import BackendError


@click.command()
@options.model_option
@options.engines_option
def info(model: str, engines: Path | None) -> None:
    """Show the versions, the model, and which backends work here."""
    import cv2
    import numpy as np

    from gazesdk.backends import BACKENDS, open_backend
    from gazesdk.backends.cpu_features import usable_cores
    from gazesdk.backends.cuda import graph_api, the_gpu
    from gazesdk.backends.onnx_runtime import onnx_runtime
    from gazesdk.backends.tensorrt_library import the_tensorrt
    from gazesdk.bundle import bundled_names, load_bundle
    from gazesdk.preprocess.dct import KERNEL

    bundle = load_bundle(model)

    def opened(name: str) -> str:
        backend = open_backend(name, bundle, engines=engines)
        backend.close()
        if name == "auto":
            return f"{backend.name} ({backend.reason})"
        return ", ".join(f"{role} {runner.precision}" for role, runner in backend.runners.items())

    click.echo(f"gazesdk {version('gazesdk')} on Python {platform.python_version()}")
    _show("CPU", lambda: f"{platform.machine()}, {usable_cores()} cores, DCT kernel {KERNEL}")
    _show("NumPy", lambda: np.__version__)
    _show("OpenCV", lambda: cv2.__version__)
    _show("ONNX Runtime", lambda: onnx_runtime().__version__)
    _show("TensorRT", lambda: the_tensorrt().version)
    _show("GPU", lambda: f"{the_gpu().name}, compute capability {the_gpu().compute_capability}")
    _show("CUDA graphs", lambda: graph_api().__name__)
    click.echo(f"\nModel {model} (bundled: {', '.join(bundled_names())})")
    for role, network in bundle.networks.items():
        record = network.record
        _line(role, f"{record.name}, {record.macs / 1e6:.1f} M multiply-adds; {record.licence}")
    click.echo("\nBackends")
    for name in (*BACKENDS, "auto"):
        _show(name, partial(opened, name))


def _show(name: str, describe: Callable[[], str]) -> None:
    try:
        _line(name, describe())
    except BackendError as error:
        _line(name, str(error))


def _line(name: str, text: str) -> None:
    click.echo(f"  {name:<14}{text}")
