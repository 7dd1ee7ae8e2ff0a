"""The schema of a bundle's `manifest.json`. It holds no paths: file names follow from roles."""

from typing import Annotated, Literal, TypeAlias, get_args

from msgspec import Meta

from gazesdk.preprocess.spec import GazeSpec, Strict

FORMAT_VERSION = 1
MAX_FILE_BYTES = 2**31 - 1  # the most that protobuf can hold

Role: TypeAlias = Literal["detector", "follower", "gaze"]
ROLES: tuple[Role, ...] = get_args(Role)
Part: TypeAlias = Literal["graph", "int8_graph", "references", "ranges"]
SUFFIXES: dict[Part, str] = {
    "graph": "onnx",
    "int8_graph": "int8.onnx",
    "references": "references.npz",
    "ranges": "ranges.json",
}

# How a CPU multiplies 8-bit numbers: in pairs (AVX2), or in dot products (VNNI, Arm dotprod).
Int8Kind: TypeAlias = Literal["pairs", "dot"]
Shape: TypeAlias = tuple[Annotated[int, Meta(ge=1, le=2**20)] | None, ...]

_GAZE_OUTPUTS = {"angles_rad": (None, 2), "uncertainty_rad": (None,), "eye_state": (None, 3)}


class Digest(Strict, frozen=True):
    sha256: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]
    size_bytes: Annotated[int, Meta(ge=1, le=MAX_FILE_BYTES)]


class TensorType(Strict, frozen=True):
    """None in `shape` marks an axis whose length varies."""

    dtype: Literal["uint8", "float32"]
    shape: Annotated[Shape, Meta(min_length=1, max_length=8)]


class NetworkRecord(Strict, frozen=True, kw_only=True, omit_defaults=True):
    """`int8_faster_with` is the kind of CPU on which the INT8 graph beat the FP32 one."""

    name: str
    licence: str
    training_data: str
    command: str
    macs: Annotated[int, Meta(ge=0)]
    inputs: Annotated[dict[str, TensorType], Meta(min_length=1)]
    outputs: Annotated[dict[str, TensorType], Meta(min_length=1)]
    files: dict[Part, Digest]
    int8_faster_with: Int8Kind | None = None
    validation_error_deg: Annotated[float, Meta(ge=0, le=180)] | None = None
    spec: GazeSpec | None = None

    def __post_init__(self) -> None:
        if missing := {"graph", "references", "ranges"} - set(self.files):
            raise ValueError(f"files lacks {', '.join(sorted(missing))}")
        if ("int8_graph" in self.files) != (self.int8_faster_with is not None):
            raise ValueError("int8_graph and int8_faster_with must come together")


class Manifest(Strict, frozen=True):
    format_version: int
    networks: Annotated[dict[Role, NetworkRecord], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if "gaze" in self.networks:
            _check_gaze_contract(self.networks["gaze"])


def file_name(role: Role, part: Part) -> str:
    return f"{role}.{SUFFIXES[part]}"


def _check_gaze_contract(gaze: NetworkRecord) -> None:
    if gaze.spec is None:
        raise ValueError("the gaze network has no spec")
    expected = {
        patch.name: TensorType(
            "float32" if patch.dct_channels else "uint8", (None, *patch.input_shape)
        )
        for patch in gaze.spec.patches
    }
    if len(expected) < len(gaze.spec.patches):
        raise ValueError("two patches of the gaze network have the same name")
    if gaze.spec.wants_head:
        expected["head_rad"] = TensorType("float32", (None, 2))
    if gaze.spec.wants_landmarks:
        expected["landmarks"] = TensorType("float32", (None, 5, 2))
    if gaze.inputs != expected:
        raise ValueError(f"the gaze network takes {gaze.inputs}, but its spec gives {expected}")
    for name in {"angles_rad"} | (gaze.outputs.keys() & _GAZE_OUTPUTS.keys()):
        if gaze.outputs.get(name) != TensorType("float32", _GAZE_OUTPUTS[name]):
            raise ValueError(f"the gaze network needs float32 {name} {_GAZE_OUTPUTS[name]}")
    if "uncertainty_rad" not in gaze.outputs and gaze.validation_error_deg is None:
        raise ValueError("the gaze network needs uncertainty_rad or a validation_error_deg")
