"""The time of each stage of a frame, and of the whole."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from itertools import count

import numpy as np

from gazesdk.backends.requirements import on_jetson
from gazesdk.bench.jetson import Jetson
from gazesdk.bench.results import Timing
from gazesdk.bench.workload import crowd
from gazesdk.errors import GazeError
from gazesdk.estimator import Estimator
from gazesdk.face.pose import head_poses
from gazesdk.preprocess.encode import encode
from gazesdk.preprocess.warp import normalise_faces

_WARM_UP_CALLS = 3


def time_stages(estimator: Estimator, faces: int, seconds: float, fps: float) -> list[Timing]:
    frame, pipeline, spec = crowd(faces), estimator.pipeline, estimator.spec
    sightings = pipeline.finder.find(frame)
    if len(sightings.scores) != faces:
        raise GazeError(f"the model finds {len(sightings.scores)} of the {faces} test faces")
    intrinsics = estimator.camera.intrinsics(frame.shape[1], frame.shape[0])
    poses = head_poses(sightings, intrinsics)
    patches = normalise_faces(frame, intrinsics, poses, spec)[0]
    inputs, tracker, numbers = encode(patches, spec), estimator.tracker(), count()
    stages: dict[str, Callable[[], object]] = {
        "detect": lambda: pipeline.finder.find(frame),
        "follow": lambda: pipeline.finder.follow(frame, sightings),
        "head pose": lambda: head_poses(sightings, intrinsics),
        "warp": lambda: normalise_faces(frame, intrinsics, poses, spec),
        "encode": lambda: encode(patches, spec, inputs),
        "gaze network": lambda: pipeline.gaze_network.run(inputs),
    }
    whole: dict[str, Callable[[], object]] = {
        "estimate": lambda: estimator.estimate(frame),
        "track": lambda: tracker.update(frame, next(numbers) / fps),
    }
    return [
        *(_time(name, call, faces, seconds / 10, 0) for name, call in stages.items()),
        *(_time(name, call, faces, seconds / 4, 0) for name, call in whole.items()),
        _time("track", whole["track"], faces, seconds, 1 / fps),
    ]


def _time(
    stage: str, call: Callable[[], object], faces: int, seconds: float, period_s: float
) -> Timing:
    for _ in range(_WARM_UP_CALLS):
        call()
    times_ms: list[float] = []
    meter: AbstractContextManager[dict[str, float]]
    meter = Jetson().averaging() if on_jetson() else nullcontext({})
    with meter as readings:
        end_s = time.perf_counter() + seconds
        while (began_s := time.perf_counter()) < end_s or not times_ms:
            call()
            took_s = time.perf_counter() - began_s
            times_ms.append(took_s * 1e3)
            if period_s > took_s:
                time.sleep(period_s - took_s)
    p50_ms, p99_ms, worst_ms = np.percentile(times_ms, (50, 99, 100)).tolist()
    mean_ms = float(np.mean(times_ms))
    return Timing(stage, faces, period_s > 0, p50_ms, p99_ms, worst_ms, mean_ms, readings)
