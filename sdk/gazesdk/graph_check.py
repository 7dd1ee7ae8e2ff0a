"""Refuses ONNX graphs that could reach outside themselves, before any runtime parses them.

A graph can name files to read (external tensor data) and operators that load code (vendor
domains). This walks the protobuf wire format and admits only the fields below, because importing
`onnx` would cost more than the rest of start-up. Field numbers are those of onnx.proto.
"""

from collections.abc import Iterator

from gazesdk.errors import BundleError

_VARINT, _DELIMITED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}

# For each message, its harmless fields and the ones that need a look inside.
_PLAIN = {
    "model": {1, 2, 3, 4, 5, 6, 8, 14},
    "graph": {2, 10, 11, 12, 13, 16},
    "node": {1, 2, 3, 4, 6, 9},
    "attribute": {1, 2, 3, 4, 7, 8, 9, 13, 20},
    "tensor": {1, 2, 4, 5, 7, 8, 9, 10, 11, 12, 16},
}
_NESTED = {
    ("model", 7): "graph",
    ("graph", 1): "node",
    ("graph", 5): "tensor",
    ("node", 5): "attribute",
    ("attribute", 5): "tensor",
}
_ONLY_AS_DEFAULT = {("node", 7), ("tensor", 14)}
_REASONS = {
    ("model", 25): "defines its own functions",
    ("node", 7): "uses an operator from outside the ONNX standard",
    ("attribute", 6): "has control flow",
    ("tensor", 13): "keeps tensor data in an external file",
    ("tensor", 14): "keeps tensor data in an external file",
}


def check_self_contained(graph: bytes, label: str) -> None:
    try:
        _check(graph, "model", 0, len(graph))
    except ValueError as error:
        raise BundleError(f"{label} {error}; expected a plain, self-contained graph") from None


def _check(data: bytes, message: str, start: int, end: int) -> None:
    for number, first, last in _fields(data, start, end):
        if number in _PLAIN[message]:
            continue
        field = message, number
        if field in _NESTED:
            _check(data, _NESTED[field], first, last)
        elif field not in _ONLY_AS_DEFAULT or data[first:last] not in (b"", b"\0"):
            raise ValueError(_REASONS.get(field, f"has field {number} in a {message}"))


def _fields(data: bytes, position: int, end: int) -> Iterator[tuple[int, int, int]]:
    """The number of each field, and where its value starts and ends."""
    while position < end:
        tag, first = _varint(data, position, end)
        wire_type = tag & 7
        if wire_type == _VARINT:
            position = _varint(data, first, end)[1]
        elif wire_type == _DELIMITED:
            length, first = _varint(data, first, end)
            position = first + length
        else:
            position = first + _FIXED_BYTES.get(wire_type, end + 1)
        if position > end:
            raise ValueError("is not an ONNX file")
        yield tag >> 3, first, position


def _varint(data: bytes, start: int, end: int) -> tuple[int, int]:
    if start < end and data[start] < 0x80:
        return data[start], start + 1
    value = 0
    for index, byte in enumerate(data[start : min(start + 10, end)]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, start + index + 1
    raise ValueError("is not an ONNX file")
