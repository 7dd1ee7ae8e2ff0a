"""Loads bundles: folders of networks that describe themselves. Nothing in one is trusted."""

import hashlib
import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from gazesdk.arrays import Tensors
from gazesdk.errors import BundleError
from gazesdk.graph_check import check_self_contained
from gazesdk.manifest import FORMAT_VERSION, ROLES, Manifest, NetworkRecord, Part, Role, file_name
from gazesdk.preprocess.spec import GazeSpec

MANIFEST = "manifest.json"
BUNDLED_FOLDER = Path(__file__).absolute().parent / "models"
_MAX_MANIFEST_BYTES = 2**20
_MAX_REFERENCE_BYTES = 2**28


class References(NamedTuple):
    """Inputs, a row a sample, and what the FP32 graph answers."""

    inputs: Tensors
    outputs: Tensors


@dataclass(frozen=True)
class Network:
    role: Role
    folder: Path
    record: NetworkRecord

    @property
    def graph_hash(self) -> str:
        return self.record.files["graph"].sha256

    def path(self, part: Part) -> Path:
        return self.folder / file_name(self.role, part)

    def read(self, part: Part) -> bytes:
        """A file's bytes, which have just been checked against the manifest."""
        path, digest = self.path(part), self.record.files[part]
        data = _read_inside(path, digest.size_bytes)
        if hashlib.sha256(data).hexdigest() != digest.sha256:
            raise BundleError(
                f"{path} is damaged: its SHA-256 is not the one in the manifest "
                f"({len(data)} bytes came, {digest.size_bytes} were expected)"
            )
        return data

    def graph(self, part: Part = "graph") -> bytes:
        data = self.read(part)
        check_self_contained(data, str(self.path(part)))
        return data

    def ranges(self) -> dict[str, tuple[float, float]]:
        """The least and greatest value of each tensor of the graph, on calibration inputs."""
        try:
            return msgspec.json.decode(self.read("ranges"), type=dict[str, tuple[float, float]])
        except msgspec.DecodeError as error:
            raise BundleError(f"{self.path('ranges')} is damaged: {error}") from None

    def references(self) -> References:
        data = self.read("references")
        try:
            with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
                if sum(item.file_size for item in arrays.zip.infolist()) > _MAX_REFERENCE_BYTES:
                    raise ValueError(f"it unpacks to more than {_MAX_REFERENCE_BYTES} bytes")
                inputs, outputs = (
                    {name: arrays[f"{side}.{name}"].astype(kind.dtype) for name, kind in types}
                    for side, types in (
                        ("input", self.record.inputs.items()),
                        ("output", self.record.outputs.items()),
                    )
                )
            rows = {len(array) for array in (*inputs.values(), *outputs.values())}
            if len(rows) > 1 or 0 in rows:
                raise ValueError("every array needs one row for each sample")
        except Exception as error:  # zipfile, zlib and NumPy each raise several kinds
            raise BundleError(f"{self.path('references')} is damaged: {error}") from None
        return References(inputs, outputs)


@dataclass(frozen=True)
class Bundle:
    """A network for every role. `name` is the bundled name or the path that was asked for."""

    name: str
    networks: dict[Role, Network]

    @property
    def spec(self) -> GazeSpec:
        spec = self.networks["gaze"].record.spec
        assert spec is not None  # the manifest's schema sees to it
        return spec

    @property
    def validation_error_deg(self) -> float | None:
        """Never None for a gaze network that does not state its own uncertainty."""
        return self.networks["gaze"].record.validation_error_deg

    @property
    def gaze_hash(self) -> str:
        return self.networks["gaze"].graph_hash


def bundled_names() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED_FOLDER.glob(f"*/{MANIFEST}"))


def load_bundle(model: str | os.PathLike[str] = "default") -> Bundle:
    """The bundled model of that name, or the one in that folder, with every file verified."""
    if not isinstance(model, str | os.PathLike):
        raise BundleError(f"model must be a name or a folder, not {type(model).__name__}")
    names = bundled_names()
    folder = BUNDLED_FOLDER / model if model in names else Path(model).absolute()
    if not os.path.lexists(folder / MANIFEST):
        raise BundleError(
            f"no model at {os.fspath(model)!r}: expected a bundled name ({', '.join(names)}) or "
            f"a folder with {MANIFEST}, as `python -m export.onnx CHECKPOINT` writes it"
        )
    networks = read_networks(folder)
    if len(networks) < len(ROLES):
        networks = read_networks(BUNDLED_FOLDER / "default") | networks
    if missing := [role for role in ROLES if role not in networks]:
        raise BundleError(f"neither {folder} nor the default model has a {missing[0]} network")
    for network in networks.values():
        for part in network.record.files:
            network.read(part)
    return Bundle(os.fspath(model), {role: networks[role] for role in ROLES})


def read_networks(folder: Path) -> dict[Role, Network]:
    """The networks that one folder's manifest lists. Their files are not read yet."""
    path = folder / MANIFEST
    data = _read_inside(path, _MAX_MANIFEST_BYTES)
    try:
        fields = msgspec.json.decode(data.decode("utf-8-sig"), type=dict)
        if (version := fields.get("format_version")) != FORMAT_VERSION:
            raise BundleError(
                f"{path} has format_version {version!r}, and this gazesdk reads {FORMAT_VERSION}: "
                "upgrade gazesdk or export the model again"
            )
        manifest = msgspec.convert(fields, Manifest)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BundleError(f"{path} is not a valid manifest: {error}") from None
    return {role: Network(role, folder, record) for role, record in manifest.networks.items()}


def _read_inside(path: Path, max_bytes: int) -> bytes:
    # Some installers link a package's files into their own store, so our models may be links.
    installed = path.parent.parent == BUNDLED_FOLDER
    try:
        target = path.resolve(strict=True)
        if not installed and not target.is_relative_to(path.parent.resolve()):
            raise BundleError(f"{path} is a link that leaves the bundle; put the file in its place")
        if not target.is_file():
            raise BundleError(f"{path} is not an ordinary file")
        if (size_bytes := target.stat().st_size) > max_bytes:
            raise BundleError(f"{path} is damaged: {size_bytes} bytes, but at most {max_bytes} fit")
        return target.read_bytes()
    except (OSError, RuntimeError) as error:  # RuntimeError: a loop of links, before Python 3.13
        raise BundleError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
