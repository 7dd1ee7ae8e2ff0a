"""Reading, running and rewriting ONNX graphs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, helper, numpy_helper

from gazesdk.arrays import Tensors
from gazesdk.backends.onnx_runtime import new_session

OPSET = 18  # from 20 on, Jetson's parsers silently make GridSample nearest-neighbour
Ranges = dict[str, tuple[float, float]]

_MIN_LAYER_WEIGHTS = 1024  # smaller layers cost nothing, and often give the final answer
_ROWS_A_RUN = 16


class Graph:
    """A model's nodes in order and its constants as arrays. Rewrites return a new one."""

    def __init__(self, frame: ModelProto, nodes: list[NodeProto], constants: Tensors) -> None:
        self.frame = frame  # the inputs, outputs and opset
        self.input_names = [value.name for value in frame.graph.input]
        self.output_names = [value.name for value in frame.graph.output]
        needed, kept = set(self.output_names), []
        for node in reversed(nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                kept.append(node)
        self.nodes = kept[::-1]
        self.constants = {name: value for name, value in constants.items() if name in needed}
        self.readers: dict[str, list[NodeProto]] = defaultdict(list)
        for node in self.nodes:
            for name in node.input:
                self.readers[name].append(node)

    @classmethod
    def parse(cls, data: bytes) -> "Graph":
        """Constants that were stored in float16 come back as float32."""
        model = ModelProto.FromString(data)
        constants = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
        nodes = []
        for node in model.graph.node:
            if node.op_type == "Cast" and node.input[0] in constants:
                dtype = helper.tensor_dtype_to_np_dtype(attribute(node, "to"))
                constants[node.output[0]] = constants[node.input[0]].astype(dtype)
            else:
                nodes.append(node)
        frame = helper.make_model(
            helper.make_graph([], "gazesdk", model.graph.input, model.graph.output),
            opset_imports=model.opset_import,
            ir_version=helper.find_min_ir_version_for(list(model.opset_import)),
            producer_name="gazesdk",
        )
        return cls(frame, nodes, constants)

    def rewritten(self, nodes: list[NodeProto], new_constants: Tensors) -> "Graph":
        return Graph(self.frame, nodes, self.constants | new_constants)

    def serialise(self, extra_outputs: Iterable[str] = ()) -> bytes:
        model = ModelProto()
        model.CopyFrom(self.frame)
        model.graph.node.extend(self.nodes)
        model.graph.initializer.extend(
            numpy_helper.from_array(np.asarray(value), name)
            for name, value in self.constants.items()
        )
        model.graph.output.extend(map(helper.make_empty_tensor_value_info, extra_outputs))
        return model.SerializeToString()

    @property
    def opset(self) -> int:
        return max(entry.version for entry in self.frame.opset_import if not entry.domain)

    def layers(self) -> dict[str, NodeProto]:
        """The nodes whose precision is chosen, by the name of their output."""
        return {
            node.output[0]: node
            for node in self.nodes
            if node.op_type in ("Conv", "Gemm")
            and all(name in self.constants for name in node.input[1:])
            and self.constants[node.input[1]].size >= _MIN_LAYER_WEIGHTS
        }

    def only_reader(self, name: str, op_type: str) -> NodeProto | None:
        readers = self.readers[name]
        alone = len(readers) == 1 and name not in self.output_names
        return readers[0] if alone and readers[0].op_type == op_type else None

    def run(self, inputs: Tensors, *, optimise: bool = False) -> Tensors:
        """Without `optimise`, each node is computed just as it is written."""
        session = new_session(self.serialise(), optimise=optimise)
        pieces = [session.run(self.output_names, piece) for piece in self._pieces(inputs)]
        columns = map(np.concatenate, zip(*pieces, strict=True))
        return dict(zip(self.output_names, columns, strict=True))

    def trace(self, *batches: Tensors) -> Iterator[Tensors]:
        """Every tensor that is not a constant, for a few rows at a time."""
        names = [name for node in self.nodes for name in node.output if name]
        inner = [name for name in names if name not in self.output_names]
        session = new_session(self.serialise(inner), optimise=False)
        for inputs in batches:
            for piece in self._pieces(inputs):
                yield piece | dict(zip(names, session.run(names, piece), strict=True))

    def ranges(self, *batches: Tensors) -> Ranges:
        """The span of each float tensor, widened to include zero."""
        ranges: Ranges = {}
        for tensors in self.trace(*batches):
            for name, values in tensors.items():
                if values.dtype == np.float32:
                    low, high = ranges.get(name, (0.0, 0.0))
                    values = np.nan_to_num(values)  # JSON has no infinity
                    ranges[name] = float(values.min(initial=low)), float(values.max(initial=high))
        return ranges

    def macs(self, inputs: Tensors) -> dict[str, int]:
        """Multiply-adds for one row, of each convolution and matrix product, by its output."""
        tensors = next(self.trace(take(inputs, slice(1)))) | self.constants
        macs = {}
        for node in self.nodes:
            if node.op_type in ("Conv", "Gemm", "MatMul"):
                left, right, result = (tensors[name] for name in (*node.input[:2], node.output[0]))
                terms = (
                    left.shape[-1] if node.op_type == "MatMul" else right.size // result.shape[1]
                )
                macs[node.output[0]] = result.size * terms
        return macs

    def _pieces(self, inputs: Tensors) -> Iterator[Tensors]:
        step = self.frame.graph.input[0].type.tensor_type.shape.dim[0].dim_value or _ROWS_A_RUN
        for start in range(0, count_rows(inputs), step):
            yield take(inputs, slice(start, start + step))


def count_rows(tensors: Tensors) -> int:
    return len(next(iter(tensors.values())))


def take(tensors: Tensors, rows: Any) -> Tensors:
    return {name: values[rows] for name, values in tensors.items()}


def attribute(node: NodeProto, name: str, default: Any = None) -> Any:
    found = (helper.get_attribute_value(each) for each in node.attribute if each.name == name)
    return next(found, default)


def new_node(op_type: str, inputs: list[str], output: str, **attributes: Any) -> NodeProto:
    return helper.make_node(op_type, inputs, [output], name=output, **attributes)


def rewired(node: NodeProto, inputs: Iterable[str], outputs: Iterable[str] = ()) -> NodeProto:
    copy = helper.make_node(node.op_type, list(inputs), list(outputs) or node.output, node.name)
    copy.attribute.extend(node.attribute)
    return copy
