"""One backend at a time, each in a new process, so that start-up and memory are its own."""

import re
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from gazesdk.bench.results import BackendResult
from gazesdk.errors import BackendError

FACE_COUNTS = (1, 8)


class Settings(NamedTuple):
    model: str
    engines: Path | None
    threads: int | None
    seconds: float
    fps: float


def measure_apart(backend: str, settings: Settings) -> BackendResult:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        try:
            return pool.submit(measure, backend, settings).result()
        except BrokenProcessPool:
            raise BackendError("the process that ran it crashed") from None


def measure(backend: str, settings: Settings) -> BackendResult:
    began_s = time.perf_counter()  # the imports are part of the start-up
    from gazesdk.bench.workload import crowd
    from gazesdk.estimator import Estimator

    model, engines, threads, seconds, fps = settings
    with Estimator(model, backend=backend, engines=engines, threads=threads) as estimator:
        estimator.estimate(crowd(1))
        start_up_ms = (time.perf_counter() - began_s) * 1e3
        from gazesdk.bench.stages import time_stages

        timings = [row for n in FACE_COUNTS for row in time_stages(estimator, n, seconds, fps)]
        return BackendResult(backend, estimator.precisions, start_up_ms, peak_memory_mb(), timings)


def peak_memory_mb() -> float | None:
    """This process's peak resident memory, on Linux."""
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(peak[1]) * 1024 / 1e6 if peak else None
