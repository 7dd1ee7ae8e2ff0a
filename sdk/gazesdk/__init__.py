"""Camera frame in, where each person is looking out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gazesdk.errors import GazeError

if TYPE_CHECKING:
    from gazesdk.estimator import Estimator
    from gazesdk.geometry.camera import Camera
    from gazesdk.results import Face, Gaze, Head, Status
    from gazesdk.tracking import Tracker

__all__ = ["Camera", "Estimator", "Face", "Gaze", "GazeError", "Head", "Status", "Tracker"]

_MODULES = {"Camera": "geometry.camera", "Estimator": "estimator", "Tracker": "tracking"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `gazesdk info` runs even where OpenCV or ONNX Runtime is missing.
    if name not in __all__:
        raise AttributeError(f"module 'gazesdk' has no attribute {name!r}")
    value = globals()[name] = getattr(
        import_module(f"gazesdk.{_MODULES.get(name, 'results')}"), name
    )
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
