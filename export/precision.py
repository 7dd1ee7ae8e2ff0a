"""Lowers a network's precision as far as parity allows. Sensitive layers are found by trial."""

from bisect import bisect_left
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from export.float16 import emulated, fits_float16, to_float16
from export.graphs import Graph, Ranges, take
from export.int8 import gains_on_cpu, to_int8
from export.parity import ExportError, Parity, compare
from gazesdk.arrays import Tensors
from gazesdk.backends.base import Precision
from gazesdk.bundle import Network, References
from gazesdk.manifest import Role

# The search stops short of the limits, to leave room for other pictures and other kernels.
_AIM = 0.7
_CPU_AIM = 0.9  # its trials run on the very kernels that users get
_RANKING_ROWS = 32


class Lowered(NamedTuple):
    graph: Graph
    parity: Parity
    share_of_macs: float
    kept_in_fp32: list[str]


def lower(
    graph: Graph,
    role: Role,
    precision: Precision,
    ranges: Ranges,
    checks: list[References],
    *,
    for_cpu: bool = False,
) -> Lowered:
    """The graph in `precision`, holding parity on each of `checks`, or an ExportError."""
    all_macs, aim = graph.macs(checks[0].inputs), _CPU_AIM if for_cpu else _AIM
    macs = {name: all_macs[name] for name in graph.layers()}

    def convert(layers: Collection[str]) -> Graph:
        if precision == "int8":
            return to_int8(graph, layers, ranges, for_cpu=for_cpu)
        return to_float16(graph, layers, ranges) if precision == "fp16" else graph

    @cache
    def trial(layers: frozenset[str], max_rows: int | None = None) -> Parity:
        candidate, rows = emulated(convert(layers)), slice(max_rows)
        results = [
            compare(
                role,
                take(outputs, rows),
                candidate.run(take(inputs, rows), optimise=for_cpu),
                precision,
            )
            for inputs, outputs in checks
        ]
        return max(results, key=lambda parity: parity.strain)

    layers = [
        name
        for name, node in graph.layers().items()
        if (precision != "fp16" or fits_float16(graph, node, ranges))
        and (not for_cpu or gains_on_cpu(graph, node))
    ]
    if macs and not layers:
        raise ExportError(f"no layer of the {role} network is fit for {precision.upper()}")
    if precision != "fp32" and trial(frozenset(layers)).strain > aim:
        # Independent errors add as squares, so this is the harm done for each multiply-add won.
        layers.sort(
            key=lambda name: trial(frozenset([name]), _RANKING_ROWS).strain ** 2 / macs[name]
        )
        too_many = bisect_left(
            range(len(layers) + 1),
            True,
            1,
            key=lambda n: trial(frozenset(layers[:n])).strain > aim,
        )
        layers = layers[: max(too_many - 1, 1)]
    parity = trial(frozenset(layers)).require(f"the {role} network in {precision.upper()}")
    share = sum(macs[name] for name in layers) / max(sum(macs.values()), 1)
    return Lowered(convert(layers), parity, share, [name for name in macs if name not in layers])


def lower_network(network: Network, precision: Precision, own_inputs: list[Tensors]) -> Lowered:
    """A bundle's network. `own_inputs`, if any, take the place of the ranges that it carries."""
    graph, references = Graph.parse(network.graph()), network.references()
    # An engine must pass on the references, so the ranges cover those too.
    ranges = graph.ranges(references.inputs, *own_inputs) if own_inputs else network.ranges()
    checks = [references, *(References(inputs, graph.run(inputs)) for inputs in own_inputs)]
    return lower(graph, network.role, precision, ranges, checks)
