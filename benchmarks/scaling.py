"""More faces, more threads, start-up, and a long run."""

import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from benchmarks.clips import read_frames
from benchmarks.report import Row
from benchmarks.timing import best_seconds
from gazesdk import Estimator
from gazesdk.arrays import Pixels
from gazesdk.bench.workload import crowd
from gazesdk.cli.demo import SAMPLE

_FPS = 30
_FIRST_ANSWER = """
import sys, time
began_s = time.perf_counter()
import cv2
picture = cv2.imread(sys.argv[1])
{program}
took_s = time.perf_counter() - began_s
from gazesdk.bench.session import peak_memory_mb
print(took_s * 1e3, peak_memory_mb())
"""


def track_all(estimator: Estimator, images: list[Pixels]) -> None:
    tracker = estimator.tracker()
    for number, image in enumerate(images):
        tracker.update(image, number / _FPS)


def faces(model: str, rounds: int) -> Iterator[Row]:
    estimator = Estimator(model, backend="cpu", threads=1)
    frames = {count: crowd(count, rows=4) for count in (1, 16)}
    assert [len(estimator.estimate(frame)) for frame in frames.values()] == list(frames)
    for name, repeats in ("track", 120), ("estimate", 1):
        calls = {
            str(count): partial(track_all, estimator, [frame] * repeats)
            if name == "track"
            else partial(estimator.estimate, frame)
            for count, frame in frames.items()
        }
        one_ms, many_ms = (1e3 * s / repeats for s in best_seconds(calls, 3 * rounds).values())
        yield {
            "call": name,
            "1 face, ms": one_ms,
            "16 faces, ms": many_ms,
            "ratio": many_ms / one_ms,
        }


def threads(clip: Path, model: str, rounds: int) -> Iterator[Row]:
    images = [frame.image for frame in read_frames(clip)] * 5
    estimators = [Estimator(model, backend="cpu", threads=1) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:

        def run(count: int) -> None:
            list(pool.map(partial(track_all, images=images), estimators[:count]))

        one_s, two_s = best_seconds({str(n): partial(run, n) for n in (1, 2)}, 3 * rounds).values()
    one, two = len(images) / one_s, 2 * len(images) / two_s
    yield {"one thread, frames/s": one, "two threads, frames/s": two, "ratio": two / one}


def start_up(model: str, intel: Path | None, rounds: int) -> Iterator[Row]:
    programs = {"gazesdk": f"import gazesdk; gazesdk.Estimator({model!r}).estimate(picture)"}
    if intel:
        programs["Intel"] = (
            "import pathlib, benchmarks.peers as p; p.Intel(pathlib.Path(sys.argv[2]))(picture)"
        )
    for name, program in programs.items():
        command = [
            sys.executable,
            "-c",
            _FIRST_ANSWER.format(program=program),
            str(SAMPLE),
            str(intel),
        ]
        runs = [subprocess.check_output(command).split() for _ in range(3 * rounds)]
        took_ms, memory_mb = np.array(runs, float).min(0).tolist()
        yield {"": name, "import to first answer, ms": took_ms, "peak memory, MB": memory_mb}


def endurance(model: str, frames: int) -> Iterator[Row]:
    """People come and go every three seconds; every tenth of the run sees the same scenes."""
    scenes = [crowd(count, rows=1)[::2, ::2].copy() for count in (1, 0, 2, 1, 0)]
    tracker, process, part = (
        Estimator(model, backend="cpu").tracker(),
        psutil.Process(),
        frames // 10,
    )
    for first in range(0, frames, part):
        began_s = time.process_time()
        for number in range(first, first + part):
            tracker.update(scenes[number // 100 % len(scenes)], number / _FPS)
        yield {
            "frames": str(first + part),
            "ms a frame": 1e3 * (time.process_time() - began_s) / part,
            "memory, MB": f"{process.memory_info().rss / 1e6:.1f}",
        }
