"""INT8 graphs, as QuantizeLinear and DequantizeLinear nodes around the chosen layers."""

from collections.abc import Collection

import numpy as np
from onnx import NodeProto

from export.graphs import Graph, Ranges, attribute, new_node, rewired
from gazesdk.arrays import Tensors

# Without VNNI, x86 adds two products of a uint8 and a weight in 16 bits, and saturates.
# 2 * 255 * 64 fits, so such weights give the same integers on every CPU.
CPU_WEIGHT_LEVELS = 64
_MAX_BIAS_LEVELS = 2**30
_MIN_SCALE = 1e-12


def gains_on_cpu(graph: Graph, layer: NodeProto) -> bool:
    """The fast kernels take four channels at a time: a layer on a picture is faster in float."""
    return graph.constants[layer.input[1]].shape[1] * attribute(layer, "group", 1) >= 4


def to_int8(graph: Graph, layers: Collection[str], ranges: Ranges, *, for_cpu: bool) -> Graph:
    """Weights are symmetric, with a scale for each output channel.

    TensorRT wants symmetric activations and a float bias, and finds the outputs' scales itself.
    ONNX Runtime is fastest with unsigned activations, and runs a node on integers only if its
    bias and its output are quantised too.
    """
    chosen = [node for name, node in graph.layers().items() if name in layers]
    stored = _integer_results(graph, chosen) if for_cpu else set()
    quantised = stored | {node.input[0] for node in chosen}
    nodes: list[NodeProto] = []
    constants: Tensors = {}

    def quantise(name: str, source: str, result: str) -> None:
        parameters = [f"{name}/scale", f"{name}/zero"]
        constants.update(zip(parameters, _activation_scale(*ranges[name], for_cpu), strict=True))
        nodes.append(new_node("QuantizeLinear", [source, *parameters], f"{name}/int8"))
        nodes.append(new_node("DequantizeLinear", [f"{name}/int8", *parameters], result))

    def dequantised(name: str) -> str:
        return f"{name}/rounded" if name in quantised - stored else name

    def constant(name: str, levels: np.ndarray, scales: np.ndarray, axis: int) -> str:
        zeros = np.zeros(scales.shape, levels.dtype)
        parts = {f"{name}/levels": levels, f"{name}/scale": scales, f"{name}/zero": zeros}
        constants.update(parts)
        nodes.append(new_node("DequantizeLinear", list(parts), name, axis=axis))
        return name

    for name in graph.input_names:
        if name in quantised:
            quantise(name, name, dequantised(name))
    for node in graph.nodes:
        inputs, output = list(node.input), node.output[0]
        if output in layers:
            axis = 1 if node.op_type == "Gemm" and not attribute(node, "transB") else 0
            weights, *biases = (graph.constants[name] for name in inputs[1:])
            input_scale = constants[f"{inputs[0]}/scale"]
            others = tuple(each for each in range(weights.ndim) if each != axis)
            scales = np.abs(weights).max(others) / (CPU_WEIGHT_LEVELS if for_cpu else 127)
            least = np.abs(sum(biases)).ravel() / input_scale / _MAX_BIAS_LEVELS
            scales = np.maximum(scales, np.maximum(least, _MIN_SCALE)).astype(np.float32)
            levels = np.rint(weights / np.expand_dims(scales, others)).astype(np.int8)
            inputs[:2] = dequantised(inputs[0]), constant(f"{output}/w", levels, scales, axis)
            if for_cpu and biases:
                levels = np.rint(biases[0].ravel() / (scales * input_scale)).astype(np.int32)
                inputs[2] = constant(f"{output}/b", levels, scales * input_scale, 0)
        elif node.op_type == "Add":  # a skip connection shares the next layer's integers
            inputs = [dequantised(name) for name in inputs]
        outputs = [f"{name}/float" if name in stored else name for name in node.output]
        nodes.append(rewired(node, inputs, outputs))
        for name, source in zip(node.output, outputs, strict=True):
            if name in quantised:
                quantise(name, source, dequantised(name))
    return graph.rewritten(nodes, constants)


def _integer_results(graph: Graph, layers: list[NodeProto]) -> set[str]:
    """The results of layers, and of sums and pools of them, each after its ReLU.

    A Gemm can give floats, unless ONNX Runtime fuses a ReLU to it.
    """

    def activated(node: NodeProto) -> str:
        return (graph.only_reader(node.output[0], "Relu") or node).output[0]

    results = {
        activated(node)
        for node in layers
        if node.op_type == "Conv" or activated(node) != node.output[0]
    }
    layer_inputs = {node.input[0] for node in layers}
    for node in graph.nodes:
        if node.op_type in ("Add", "MaxPool") and set(node.input) <= results | layer_inputs:
            results.add(activated(node))
    return results


def _activation_scale(low: float, high: float, unsigned: bool) -> tuple[np.ndarray, np.ndarray]:
    span = (high - low) / 255 if unsigned else max(high, -low) / 127
    scale = np.array(max(span, _MIN_SCALE), np.float32)
    return scale, np.array(round(-low / float(scale)), np.uint8) if unsigned else np.array(
        0, np.int8
    )
