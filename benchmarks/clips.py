"""Whole frames beside the peers', on real clips at their own size and enlarged."""

import time
from collections.abc import Callable, Iterator, Sized
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.peers import Intel, MediaPipe
from benchmarks.report import Row
from gazesdk import Estimator
from gazesdk.arrays import Floats, Pixels
from gazesdk.media.frames import Frame
from gazesdk.media.sources import open_source

Step = Callable[[Pixels, float], Sized]

_MOST_FRAMES, _WARM_UP_FRAMES = 120, 5


def read_frames(clip: Path, height_px: int | None = None) -> list[Frame]:
    with open_source(clip) as source:
        frames = list(islice(source, _MOST_FRAMES))
    zoom = height_px / len(frames[0].image) if height_px else 1
    return [f._replace(image=cv2.resize(f.image, None, fx=zoom, fy=zoom)) for f in frames]


def compare(clips: list[Path], model: str, intel: Path | None, rounds: int) -> Iterator[Row]:
    estimator = Estimator(model, backend="cpu", threads=1)
    starts: dict[str, Callable[[], Step]] = {
        "track": lambda: estimator.tracker().update,
        "estimate": lambda: lambda image, _: estimator.estimate(image),
    }
    if intel:
        starts["Intel"] = partial(Intel, intel)
    if find_spec("mediapipe"):
        starts["MediaPipe"] = MediaPipe
    for clip in clips:
        for height_px in (None, 720, 1080):
            frames = read_frames(clip, height_px)
            runs = [
                {n: _times_ms(start(), frames) for n, start in starts.items()}
                for _ in range(rounds)
            ]
            best_ms = {name: min((run[name] for run in runs), key=np.mean) for name in starts}
            means_ms = {name: float(times.mean()) for name, times in best_ms.items()}
            p99_ms = float(np.percentile(best_ms["track"], 99))
            row: Row = {"clip": clip.name, "height": str(len(frames[0].image))}
            row |= {f"{name}, ms": mean for name, mean in means_ms.items()} | {
                "track p99, ms": p99_ms
            }
            if intel:
                own_ms = {
                    "track": means_ms["track"],
                    "p99": p99_ms,
                    "estimate": means_ms["estimate"],
                }
                row |= {f"Intel / {name}": means_ms["Intel"] / ms for name, ms in own_ms.items()}
            if "MediaPipe" in starts:
                row["MediaPipe / track"] = means_ms["MediaPipe"] / means_ms["track"]
            yield row


def _times_ms(step: Step, frames: list[Frame]) -> Floats:
    stamps_s = [time.perf_counter()]
    for frame in frames:
        step(frame.image, frame.time_s)
        stamps_s.append(time.perf_counter())
    return np.diff(stamps_s)[_WARM_UP_FRAMES:] * 1e3
