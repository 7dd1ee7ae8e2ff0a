"""From an FP32 graph and example inputs to a network's files in a bundle."""

import hashlib
import io
import time
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from export.float16 import packed
from export.graphs import Graph, Ranges, count_rows, take
from export.parity import ExportError, compare
from export.precision import lower
from gazesdk.arrays import Tensors
from gazesdk.backends.cpu_features import int8_kind
from gazesdk.backends.onnx_runtime import new_session
from gazesdk.bundle import MANIFEST, References, read_networks
from gazesdk.files import write_files
from gazesdk.graph_check import check_self_contained
from gazesdk.manifest import (
    FORMAT_VERSION,
    ROLES,
    SUFFIXES,
    Digest,
    Manifest,
    NetworkRecord,
    Part,
    Role,
    TensorType,
    file_name,
)

_REFERENCE_BYTES = 350_000
_REFERENCE_ROWS = (4, 64)
_MAX_PACKING_STRAIN = 0.5
_MIN_INT8_SPEED_UP = 1.15
_TIMED_RUNS = 25


class Packaged(NamedTuple):
    record: NetworkRecord
    files: dict[Part, bytes]
    report: list[str]


def package(
    graph: Graph,
    role: Role,
    original: References,
    references: Tensors,
    *,
    int8: bool = True,
    **description: Any,
) -> Packaged:
    """`original` holds the example inputs and the answers of the network as it was trained.

    `references` are the inputs that the bundle keeps.
    `description` gives the record's fields that the graph does not.
    """
    inputs = original.inputs
    for stored in (packed(graph), graph):
        outputs = stored.run(inputs, optimise=True)
        parity = compare(role, original.outputs, outputs, "fp32")
        if parity.strain <= _MAX_PACKING_STRAIN:
            break
    report = [f"FP32 against the original: {parity.require(f'the {role} graph')}"]
    files: dict[Part, bytes] = {"graph": stored.serialise()}
    check_self_contained(files["graph"], f"the {role} graph")
    graph = Graph.parse(files["graph"])

    # Some examples stay out of the calibration, so that parity on them shows clipping.
    rows = np.arange(count_rows(inputs))
    ranges = graph.ranges(take(inputs, rows % 4 != 3), references)
    files["ranges"] = msgspec.json.encode(ranges)
    files["references"] = _references(graph, references)
    if int8:
        checks = [References(inputs, outputs), References(references, graph.run(references))]
        faster, verdict = _for_cpu(graph, role, ranges, checks)
        report.append(f"INT8 for the CPU: {verdict}")
        if faster:
            files["int8_graph"] = faster
    record = NetworkRecord(
        macs=sum(graph.macs(inputs).values()),
        inputs=_types(graph.frame.graph.input, inputs),
        outputs=_types(graph.frame.graph.output, outputs),
        files={
            part: Digest(hashlib.sha256(data).hexdigest(), len(data))
            for part, data in files.items()
        },
        int8_faster_with=int8_kind() if "int8_graph" in files else None,
        **description,
    )
    return Packaged(record, files, report)


def write_bundle(folder: Path, networks: dict[Role, Packaged]) -> None:
    """Replaces these roles in the bundle at `folder`, and keeps its others."""
    files = {
        folder / file_name(role, part): data
        for role, network in networks.items()
        for part, data in network.files.items()
    }
    records = {role: network.record for role, network in networks.items()}
    stale = []
    if (folder / MANIFEST).exists():
        records = {role: old.record for role, old in read_networks(folder).items()} | records
        stale = [folder / file_name(role, part) for role in networks for part in SUFFIXES]
    elif taken := [path for path in files if path.exists()]:
        raise ExportError(f"{taken[0]} exists and is not part of a bundle; choose another folder")
    try:
        manifest = Manifest(FORMAT_VERSION, {r: records[r] for r in ROLES if r in records})
        text = msgspec.json.format(msgspec.json.encode(manifest), indent=1)
        msgspec.json.decode(text, type=Manifest)
    except (ValueError, msgspec.DecodeError) as error:
        raise ExportError(f"this would not be a valid bundle: {error}") from None
    write_files(files | {folder / MANIFEST: text + b"\n"})
    for path in set(stale) - set(files):
        path.unlink(missing_ok=True)


def _references(graph: Graph, inputs: Tensors) -> bytes:
    """Float inputs are rounded to float16 before the graph answers them, to halve the file."""
    small = {
        name: rows.astype(np.float16)
        if rows.dtype == np.float32 and abs(rows).max() < 6e4
        else rows
        for name, rows in inputs.items()
    }
    row_bytes = sum(rows[0].nbytes for rows in small.values())
    small = take(small, slice(np.clip(_REFERENCE_BYTES // row_bytes, *_REFERENCE_ROWS)))
    outputs = graph.run({name: rows.astype(inputs[name].dtype) for name, rows in small.items()})
    arrays: dict[str, Any] = {f"input.{name}": rows for name, rows in small.items()}
    arrays |= {f"output.{name}": rows for name, rows in outputs.items()}
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def _for_cpu(
    graph: Graph, role: Role, ranges: Ranges, checks: list[References]
) -> tuple[bytes | None, str]:
    if int8_kind() is None:
        return None, "left out: this CPU has neither AVX2 nor dot-product instructions"
    try:
        lowered = lower(graph, role, "int8", ranges, checks, for_cpu=True)
    except ExportError:
        return None, "left out: not even one layer holds parity"
    graphs, row = (graph.serialise(), lowered.graph.serialise()), take(checks[0].inputs, slice(1))
    sessions = [new_session(each) for each in graphs]
    timings_s = [[_time_s(session, row) for session in sessions] for _ in range(_TIMED_RUNS)]
    fp32_ms, int8_ms = np.min(timings_s, 0) * 1e3
    speed = f"{int8_ms:.3f} ms against {fp32_ms:.3f} ms"
    if fp32_ms < _MIN_INT8_SPEED_UP * int8_ms:
        return None, f"left out: {speed} with {lowered.share_of_macs:.0%} of the work in INT8"
    return graphs[1], f"{speed}, {lowered.share_of_macs:.0%} of the work; {lowered.parity}"


def _time_s(session: Any, inputs: Tensors) -> float:
    start_s = time.perf_counter()
    session.run(None, inputs)
    return time.perf_counter() - start_s


def _types(values: Any, arrays: dict[str, Any]) -> dict[str, TensorType]:
    return {
        value.name: TensorType(
            arrays[value.name].dtype.name,
            tuple(side.dim_value or None for side in value.type.tensor_type.shape.dim),
        )
        for value in values
    }
