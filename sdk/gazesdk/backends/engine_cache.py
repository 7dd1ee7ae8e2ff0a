"""Where engines are kept, and the envelope that shows one to be whole and made for this device.

A file is one line of JSON and then TensorRT's bytes. Only `export` writes them.
"""

import hashlib
import platform
import shlex
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from gazesdk.backends.base import PRECISIONS, Precision
from gazesdk.backends.cuda import the_gpu
from gazesdk.backends.tensorrt_library import the_tensorrt
from gazesdk.bundle import Bundle, Network
from gazesdk.errors import BackendError
from gazesdk.preprocess.spec import Strict


class Target(Strict, frozen=True):
    """What an engine is tied to. Every Orin has the same name, but not the same size."""

    tensorrt: str
    gpu: str
    compute_capability: str
    multiprocessors: int
    system: str

    @classmethod
    def here(cls) -> "Target":
        version, gpu = the_tensorrt().version, the_gpu()
        system = f"{platform.system()} {platform.machine()}"
        return cls(version, gpu.name, gpu.compute_capability, gpu.multiprocessors, system)

    @property
    def key(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:12]


class Label(Strict, frozen=True):
    """A timing cache has no graph and no precision. `serial` counts up within a folder."""

    format_version: Literal[1]
    target: Target
    sha256: str
    graph_hash: str | None = None
    precision: Precision | None = None
    serial: int = 0


class Engine(NamedTuple):
    plan: bytes
    precision: Precision
    serial: int


class EngineCache:
    def __init__(self, folder: Path | None) -> None:
        self._chosen = folder is not None
        if folder is None:
            from platformdirs import user_cache_path

            folder = user_cache_path("gazesdk", appauthor=False) / "engines"
        self.folder = folder

    def path(self, network: Network, precision: Precision, target: Target) -> Path:
        return self.folder / f"{_stem(network)}-{precision}-{target.key}.engine"

    def timing_path(self, target: Target) -> Path:
        return self.folder / f"{target.key}.timing"

    def files(self, network: Network) -> list[Path]:
        """This network's engines, for any device."""
        try:
            return sorted(self.folder.glob(f"{_stem(network)}-*.engine"))
        except OSError:
            return []

    def read(self, network: Network, precision: Precision, target: Target) -> Engine:
        path = self.path(network, precision, target)
        label, plan = unseal(path)
        wanted = network.graph_hash, precision, target
        if (label.graph_hash, label.precision, label.target) != wanted:
            raise BackendError(f"{path} was built for another graph, precision or device")
        return Engine(plan, precision, label.serial)

    def find(self, network: Network, precision: Precision | None, target: Target) -> Engine:
        """Without a precision, the engine that was built last."""
        files = self.files(network)
        engines = [
            self.read(network, each, target)
            for each in ([precision] if precision else PRECISIONS)
            if self.path(network, each, target) in files
        ]
        if not engines:
            others = "; those there are for another precision, GPU or TensorRT" if files else ""
            raise BackendError(
                f"{self.folder} has no {network.role} engine for {target.gpu} and "
                f"TensorRT {target.tensorrt}{others}"
            )
        return max(engines, key=lambda engine: engine.serial)

    def build_command(self, bundle: Bundle, precision: Precision | None = None) -> str:
        model = [] if bundle.name == "default" else [bundle.name]
        output = ["--output", str(self.folder)] if self._chosen else []
        return shlex.join(
            ["python", "-m", "export.trt", *model, f"--{precision or 'fp16'}", *output]
        )


def seal(
    payload: bytes,
    target: Target,
    graph_hash: str | None = None,
    precision: Precision | None = None,
    serial: int = 0,
) -> bytes:
    label = Label(1, target, hashlib.sha256(payload).hexdigest(), graph_hash, precision, serial)
    return msgspec.json.encode(label) + b"\n" + payload


def unseal(path: Path) -> tuple[Label, bytes]:
    try:
        line, _, payload = path.read_bytes().partition(b"\n")
        label = msgspec.json.decode(line, type=Label)
    except (OSError, msgspec.DecodeError, UnicodeError) as error:
        raise BackendError(f"{path} is damaged or unreadable ({error})") from None
    if hashlib.sha256(payload).hexdigest() != label.sha256:
        raise BackendError(f"{path} is damaged (its SHA-256 is not the one in its label)")
    return label, payload


def _stem(network: Network) -> str:
    return f"{network.role}-{network.graph_hash[:16]}"
