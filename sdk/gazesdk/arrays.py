"""Names for the array types that cross module boundaries."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# OpenCV's stubs return arrays of any number type, so a narrower dtype would need a cast per call.
Floats: TypeAlias = NDArray[Any]
Pixels: TypeAlias = NDArray[Any]
Tensors: TypeAlias = dict[str, NDArray[Any]]
