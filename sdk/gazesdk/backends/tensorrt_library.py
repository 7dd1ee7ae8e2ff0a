"""TensorRT itself. It reports a failure as None or False, and gives the reason to its logger."""

import importlib
import logging
from collections import deque
from functools import cache
from typing import Any, TypeVar

from gazesdk.backends.requirements import missing
from gazesdk.errors import BackendError

_OLDEST_VERSION = (10, 3)
_log = logging.getLogger("gazesdk.tensorrt")
_Result = TypeVar("_Result")


class TensorRT:
    """The module `api`, with the one logger that it allows a process."""

    def __init__(self, api: Any) -> None:
        self.api = api
        self.version: str = api.__version__
        self._errors = errors = deque[str](maxlen=3)

        class Logger(api.ILogger):  # type: ignore[misc]
            def log(self, severity: Any, message: str) -> None:
                if int(severity) <= int(api.ILogger.ERROR):
                    errors.append(message)
                _log.debug("%s", message)

        self.logger = Logger()

    def check(self, result: _Result | None, action: str) -> _Result:
        if result is None or result is False:
            reasons = "; ".join(self._errors) or "it gave no reason"
            self._errors.clear()
            raise BackendError(f"TensorRT could not {action}: {reasons}")
        return result

    def create(self, kind: Any) -> Any:
        """A Builder or a Runtime. When CUDA does not start, pybind11 raises TypeError."""
        try:
            return kind(self.logger)
        except TypeError:
            return self.check(None, "start")


@cache
def the_tensorrt() -> TensorRT:
    try:
        api = importlib.import_module("tensorrt")
    except (ImportError, OSError) as error:
        raise missing("TensorRT", error) from None
    version = getattr(api, "__version__", "0")  # a folder named tensorrt imports too
    if tuple(int(part) for part in version.split(".")[:2]) < _OLDEST_VERSION:
        raise missing("TensorRT", f"version {version} came; 10.3 or later is needed")
    return TensorRT(api)
