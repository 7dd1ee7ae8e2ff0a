"""Removes what PyTorch's exporter leaves behind: shape arithmetic, and unfolded batch norms.

At a few microseconds a node, these would take a good part of a small network's time.
"""

import numpy as np
from onnx import NodeProto

from export.graphs import Graph, attribute, new_node, rewired
from gazesdk.arrays import Tensors


def simplify(graph: Graph, probes: list[Tensors]) -> Graph:
    """`probes` are inputs that differ along every axis that may vary."""
    traces = list(graph.trace(*probes))
    graph = _fix_reshapes(_fold_constants(graph, traces), traces)
    return _fold_batch_norms(_as_gemms(graph, traces[0]))


def _fold_constants(graph: Graph, traces: list[Tensors]) -> Graph:
    """Folds what depends on no input's values, and came out the same for every shape."""
    free_of_data = {"", *graph.constants}
    nodes, constants = [], {}
    for node in graph.nodes:
        if node.op_type == "Shape" or free_of_data.issuperset(node.input):
            free_of_data.update(node.output)
            if all(
                np.array_equal(trace[name], traces[0][name]) and name not in graph.output_names
                for name in node.output
                for trace in traces
            ):
                constants.update({name: traces[0][name] for name in node.output})
                continue
        nodes.append(node)
    return graph.rewritten(nodes, constants)


def _fix_reshapes(graph: Graph, traces: list[Tensors]) -> Graph:
    """A computed shape in which only one length varies can be a constant with -1 there."""
    nodes, constants = [], {}
    for node in graph.nodes:
        if node.op_type == "Reshape" and node.input[1] not in graph.constants:
            shapes = np.array([trace[node.output[0]].shape for trace in traces], np.int64)
            varies = (shapes != shapes[0]).any(0)
            if varies.sum() <= 1:
                name = f"{node.output[0]}/shape"
                constants[name] = np.where(varies, -1, shapes[0])
                node = new_node("Reshape", [node.input[0], name], node.output[0])
        nodes.append(node)
    return graph.rewritten(nodes, constants)


def _as_gemms(graph: Graph, trace: Tensors) -> Graph:
    nodes, constants = [], {}
    for node in graph.nodes:
        weights = graph.constants.get(node.input[1]) if node.op_type == "MatMul" else None
        if weights is not None and weights.ndim == trace[node.output[0]].ndim == 2:
            name = f"{node.input[1]}/transposed"
            constants[name] = weights.T
            node = new_node("Gemm", [node.input[0], name], node.output[0], transB=1)
        nodes.append(node)
    return graph.rewritten(nodes, constants)


def _fold_batch_norms(graph: Graph) -> Graph:
    folded: dict[str, NodeProto] = {}
    constants = {}
    for output, layer in graph.layers().items():
        norm = graph.only_reader(output, "BatchNormalization")
        if norm is None or (layer.op_type == "Gemm" and not attribute(layer, "transB")):
            continue
        scale, shift, mean, variance = (graph.constants[name] for name in norm.input[1:])
        gain = scale / np.sqrt(variance + np.float32(attribute(norm, "epsilon", 1e-5)))
        weights, *bias = (graph.constants[name] for name in layer.input[1:])
        names = f"{output}/weights", f"{output}/bias"
        constants[names[0]] = (weights.T * gain).T
        constants[names[1]] = (sum(bias) - mean) * gain + shift
        folded[norm.output[0]] = rewired(layer, [layer.input[0], *names], norm.output[:1])
    return graph.rewritten([folded.get(node.output[0], node) for node in graph.nodes], constants)
