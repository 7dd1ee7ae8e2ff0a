"""Signals, messages and progress for commands that go through frames."""

import logging
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

_STOP_SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


@contextmanager
def stopping_on_signals(stopped: threading.Event) -> Iterator[None]:
    """Ctrl-C and SIGTERM set `stopped`, so that outputs are finished; a second one kills.

    The process then exits with the shell's status for that signal.
    """
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        received.append(number)
        stopped.set()

    handled = [n for n in _STOP_SIGNALS if signal.getsignal(n) != signal.SIG_IGN]  # as with nohup
    previous = {number: signal.signal(number, stop) for number in handled}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if received:
        sys.exit(128 + received[0])


class _AboveProgress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # The choice of backend is for a person to see, and is noise in a script's log.
        if (
            record.name == "gazesdk.backends"
            and record.levelno == logging.INFO
            and not sys.stderr.isatty()
        ):
            return
        prefix = "Error: " if record.levelno >= logging.ERROR else ""
        tqdm.write(prefix + record.getMessage(), sys.stderr)


@contextmanager
def messages() -> Iterator[None]:
    """Print the package's log above the progress bar."""
    logger, handler = logging.getLogger("gazesdk"), _AboveProgress()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # about odd EXIF and large pictures
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
