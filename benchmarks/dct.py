"""`block_dct` beside the fastest ways to the same numbers with NumPy and ONNX Runtime."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from benchmarks.report import Row
from benchmarks.timing import best_seconds
from gazesdk.arrays import Floats, Pixels
from gazesdk.backends.onnx_runtime import new_session
from gazesdk.preprocess import block_dct
from gazesdk.preprocess.channels import SELECTIONS
from gazesdk.preprocess.dct import KERNEL
from gazesdk.preprocess.spec import GazeSpec

Route = Callable[[Pixels], Floats]

_CALLS_A_ROUND = 10
_BASIS = np.cos(np.outer(range(8), np.arange(8) + 0.5) * np.pi / 8) / np.sqrt([[8]] + [[4]] * 7)
_LUMA = np.array([0.114, 0.587, 0.299])
_FROM_BGR = np.stack([_LUMA, 0.564 * ((1, 0, 0) - _LUMA), 0.713 * ((0, 0, 1) - _LUMA)])


def _factors(channels: Sequence[int], planes: int) -> tuple[Floats, Floats, Floats]:
    """For each channel: its vertical frequency, its weights along a block's row, its offset."""
    plane, vertical, horizontal = np.unravel_index(channels, (3, 8, 8))
    colours = _FROM_BGR[plane] if planes == 3 else np.ones((len(channels), 1))
    across = (_BASIS[horizontal, :, None] * colours[:, None]).reshape(len(channels), -1)
    offsets = 1024 * ((plane > 0) & (vertical + horizontal == 0))
    return vertical, across.astype(np.float32), offsets.astype(np.float32)


def numpy_separable(channels: Sequence[int], shape: tuple[int, ...]) -> Route:
    """A product down the columns, then one across the rows with the colour matrix folded in."""
    count, height, width, planes = shape
    vertical, across, offsets = _factors(channels, planes)
    used = np.unique(vertical)
    down = _BASIS[used].astype(np.float32)
    groups = [(np.flatnonzero(vertical == v), across[vertical == v]) for v in used]
    floats = np.empty((count * height // 8, 8, width * planes), np.float32)
    columns = np.empty((len(used), count * height // 8, width * planes), np.float32)
    out = np.empty((count, len(channels), height * width // 64), np.float32)
    shifted = np.flatnonzero(offsets).tolist()

    def run(images: Pixels) -> Floats:
        np.copyto(floats, images.reshape(floats.shape))
        np.matmul(down, floats, out=columns.swapaxes(0, 1))
        for rows, (places, weights) in zip(columns, groups, strict=True):
            out[:, places] = weights @ rows.reshape(count, -1, 8 * planes).swapaxes(1, 2)
        for place in shifted:
            out[:, place] += 1024
        return out

    return run


def _filters(channels: Sequence[int], planes: int) -> tuple[Floats, Floats]:
    vertical, across, offsets = _factors(channels, planes)
    return (_BASIS[vertical, :, None] * across[:, None]).astype(np.float32), offsets


def numpy_blocks(channels: Sequence[int], shape: tuple[int, ...]) -> Route:
    """One product of whole blocks with whole filters."""
    count, height, width, planes = shape
    filters, offsets = _filters(channels, planes)
    filters, has_offsets = filters.reshape(len(channels), -1), offsets.any()
    blocks = np.empty((count, height // 8, width // 8, 8, 8 * planes), np.float32)

    def run(images: Pixels) -> Floats:
        np.copyto(blocks, images.reshape(count, height // 8, 8, -1, 8 * planes).swapaxes(2, 3))
        out = filters @ blocks.reshape(count, -1, 64 * planes).swapaxes(1, 2)
        return out + offsets[:, None] if has_offsets else out

    return run


def onnx_runtime(channels: Sequence[int], shape: tuple[int, ...]) -> Route:
    """A strided convolution over the interleaved bytes."""
    count, height, width, planes = shape
    filters, offsets = _filters(channels, planes)
    rows = (count, 1, height, width * planes)
    graph = helper.make_graph(
        [
            helper.make_node("Cast", ["bytes"], ["floats"], to=TensorProto.FLOAT),
            helper.make_node("Conv", ["floats", "w", "b"], ["out"], strides=(8, 8 * planes)),
        ],
        "dct",
        [helper.make_tensor_value_info("bytes", TensorProto.UINT8, rows)],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(filters[:, None], "w"), numpy_helper.from_array(offsets, "b")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
    session = new_session(model.SerializeToString())
    return lambda images: session.run(None, {"bytes": images.reshape(rows)})[0]


ROUTES = (numpy_separable, numpy_blocks, onnx_runtime)


def compare(spec: GazeSpec | None, rounds: int) -> list[Row]:
    cases = [(f"{name}, 224 px BGR", (1, 224, 224, 3), SELECTIONS[name]) for name in ("FD3", "FD6")]
    for patch in spec.patches if spec else ():
        for faces in (1, 16) if patch.dct_channels else ():
            shape = (faces * len(patch.views), patch.height_px, patch.width_px, patch.planes)
            cases.append((f"{patch.name} of {faces}", shape, patch.dct_channels or ()))
    return [_compare(*case, rounds) for case in cases]


def _compare(name: str, shape: tuple[int, ...], channels: tuple[int, ...], rounds: int) -> Row:
    images = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    expected = block_dct(images, channels)
    routes = {make.__name__: make(channels, shape) for make in ROUTES}
    for route in routes.values():
        np.testing.assert_allclose(route(images).reshape(expected.shape), expected, atol=0.01)
    routes["ours"] = partial(block_dct, channels=channels, out=expected)

    def repeat(route: Route) -> None:
        for _ in range(_CALLS_A_ROUND):
            route(images)

    best_s = best_seconds({key: partial(repeat, route) for key, route in routes.items()}, rounds)
    times_us = {key: 1e6 * value / _CALLS_A_ROUND for key, value in best_s.items()}
    ours_us = times_us.pop("ours")
    return {
        "input": name,
        "channels": len(channels),
        f"block_dct_{KERNEL}_us": ours_us,
        "ns_per_block": 1e3 * ours_us / expected[:, 0].size,
        **{f"{key}_us": value for key, value in times_us.items()},
        "speed_up": min(times_us.values()) / ours_us,
    }
