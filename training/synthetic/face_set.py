"""Labelled grey faces on disk: shards of pictures, memory-mapped, and their truth."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from enum import IntEnum
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from gazesdk.arrays import Floats, Pixels
from gazesdk.errors import InputError
from training.kept_arrays import save_array

SIDE_PX = 256
PX_PER_MM = 1.25
SHARD_FACES = 1000

TRUTH = np.dtype(
    [
        ("matrix", "f4", (3, 3)),  # of the camera
        ("landmarks_px", "f4", (5, 2)),
        ("rotation", "f4", (3, 3)),
        ("position_mm", "f4", 3),
        ("direction", "f4", 3),
        ("eye_state", "u1"),
        ("person", "i4"),
    ]
)
Sample = tuple[Pixels, tuple[Any, ...]]  # a picture and a row of TRUTH


class EyeState(IntEnum):
    """In the order of a gaze graph's `eye_state` output."""

    open = 0
    closed = 1
    hidden = 2


class FaceSet:
    """`picture(i)` is uint8 (256, 256), and `truth[i]` a row of `TRUTH`."""

    def __init__(self, folder: Path) -> None:
        shards = sorted(folder.glob("*.truth.npy"))
        if not shards:
            raise InputError(f"{folder} holds no faces: `python -m training render` makes them")
        self.truth = np.concatenate([np.load(shard) for shard in shards])
        self._pictures = [np.load(_pictures_path(shard), mmap_mode="r") for shard in shards]

    def __len__(self) -> int:
        return len(self.truth)

    def picture(self, index: int) -> Pixels:
        return np.asarray(self._pictures[index // SHARD_FACES][index % SHARD_FACES])


def framing(rotation: Floats, distance_mm: float) -> Floats:
    """The matrix of a camera whose picture is filled by a head on its optical axis."""
    focal_px = PX_PER_MM * distance_mm
    x_px, y_px = (SIDE_PX - 1) / 2 - PX_PER_MM * (rotation @ (0, 28, 5))[:2]
    return np.array([[focal_px, 0, x_px], [0, focal_px, y_px], [0, 0, 1]])


def write_faces(
    folder: Path, faces: int, samples: Callable[[int], Iterator[Sample]], workers: int
) -> None:
    """Fill `folder` from `samples(shard)`, keeping the shards that it already has."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{shard:04d}.truth.npy" for shard in range(-(-faces // SHARD_FACES))]
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        jobs = [
            pool.submit(_write_shard, path, samples, shard)
            for shard, path in enumerate(paths)
            if not path.exists()
        ]
        for job in tqdm(jobs, desc=folder.name, unit="face", unit_scale=SHARD_FACES):
            job.result()


def _write_shard(path: Path, samples: Callable[[int], Iterator[Sample]], shard: int) -> None:
    pictures, truth = zip(*islice(samples(shard), SHARD_FACES), strict=True)
    np.save(_pictures_path(path), np.stack(pictures))
    save_array(path, np.array(list(truth), TRUTH))


def _pictures_path(truth_path: Path) -> Path:
    return truth_path.with_name(truth_path.name.replace("truth", "pictures"))
