"""FP16-typed graphs. Inputs and outputs keep their types."""

from collections.abc import Collection

import numpy as np
from onnx import NodeProto, TensorProto

from export.graphs import Graph, Ranges, attribute, new_node, rewired
from gazesdk.arrays import Tensors

# A sixteenth of the largest float16: room for inputs unlike those that gave the ranges.
_SAFE_MAGNITUDE = 4094
_MIN_PACKED_VALUES = 1024
# These follow the layers around them into float16. Sums, powers, quotients and norms never do.
_FOLLOWERS = {
    *("Relu", "LeakyRelu", "PRelu", "Clip", "Sigmoid", "HardSigmoid", "HardSwish", "Tanh"),
    *("Add", "Sub", "Mul", "MaxPool", "AveragePool", "Concat", "Split", "Slice", "Pad"),
    *("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "DepthToSpace", "Identity"),
}


def fits_float16(graph: Graph, node: NodeProto, ranges: Ranges) -> bool:
    return all(
        np.abs(ranges.get(name, graph.constants.get(name, 0))).max() <= _SAFE_MAGNITUDE
        for name in (*node.input, *node.output)
        if _is_float(graph, name, ranges)
    )


def to_float16(graph: Graph, layers: Collection[str], ranges: Ranges) -> Graph:
    """`layers`, and the simple nodes between them, in float16.

    What comes before the first layer or after the last stays in float32: that is where raw
    coefficients are standardised and where answers are decoded.
    """
    feeds_layer: set[str] = set()
    for node in reversed(graph.nodes):
        if node.output[0] in layers or feeds_layer.intersection(node.output):
            feeds_layer.update(node.input)

    nodes: list[NodeProto] = []
    constants: Tensors = {}
    made_in_half: set[str] = set()
    has_half: set[str] = set()
    for node in graph.nodes:
        floats = [name for name in node.input if _is_float(graph, name, ranges)]
        variables = set(floats) - set(graph.constants)
        follows = (
            node.op_type in _FOLLOWERS
            and bool(variables)
            and variables <= made_in_half
            and bool(feeds_layer.intersection(node.output))
            and fits_float16(graph, node, ranges)
        )
        if not (follows or node.output[0] in layers):
            nodes.append(node)
            continue
        for name in floats:
            if name in graph.constants:
                constants[_half(name)] = graph.constants[name].astype(np.float16)
            elif name not in has_half:
                nodes.append(_cast(name, _half(name), TensorProto.FLOAT16))
        inputs = [_half(name) if name in floats else name for name in node.input]
        nodes.append(rewired(node, inputs, map(_half, node.output)))
        nodes += [_cast(_half(name), name, TensorProto.FLOAT) for name in node.output]
        made_in_half.update(node.output)
        has_half.update(floats, node.output)
    return graph.rewritten(nodes, constants)


def emulated(graph: Graph) -> Graph:
    """The same graph with each float16 node computed in float32, and then rounded.

    Left alone, ONNX Runtime's CPU provider skips that rounding, and so would hide an overflow.
    """
    halves = {name for name, value in graph.constants.items() if value.dtype == np.float16}
    nodes = []
    for node in graph.nodes:
        if node.op_type == "Cast" or not halves.intersection(node.input):
            nodes.append(node)
            if node.op_type == "Cast" and attribute(node, "to") == TensorProto.FLOAT16:
                halves.update(node.output)
            continue
        wide = {name: f"{node.output[0]}/{name}" for name in node.input if name in halves}
        nodes += [_cast(name, wide[name], TensorProto.FLOAT) for name in wide]
        exact = {name: f"{name}/exact" for name in node.output}
        nodes.append(rewired(node, [wide.get(name, name) for name in node.input], exact.values()))
        nodes += [_cast(exact[name], name, TensorProto.FLOAT16) for name in exact]
        halves.update(node.output)
    return graph.rewritten(nodes, {})


def packed(graph: Graph) -> Graph:
    """Large constants stored in float16 and widened on loading: half the file, FP32 arithmetic."""
    large = {
        name: value
        for name, value in graph.constants.items()
        if value.dtype == np.float32
        and value.size >= _MIN_PACKED_VALUES
        and np.abs(value).max() <= _SAFE_MAGNITUDE
    }
    casts = [_cast(f"{name}/stored", name, TensorProto.FLOAT) for name in large]
    small = {name: value for name, value in graph.constants.items() if name not in large}
    stored = {f"{name}/stored": value.astype(np.float16) for name, value in large.items()}
    return Graph(graph.frame, casts + graph.nodes, small | stored)


def _is_float(graph: Graph, name: str, ranges: Ranges) -> bool:
    constant = graph.constants.get(name)
    return name in ranges if constant is None else constant.dtype == np.float32


def _half(name: str) -> str:
    return f"{name}/half"


def _cast(source: str, output: str, to: int) -> NodeProto:
    return new_node("Cast", [source], output, to=to)
