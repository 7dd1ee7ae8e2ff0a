"""The papers' models through our runtime, beside eager PyTorch. Their weights are untrained."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
import torch
from scipy.fft import dctn

from benchmarks.report import Row
from benchmarks.timing import best_seconds
from export.bundling import write_bundle
from export.onnx import export_network
from gazesdk import Camera, Estimator
from gazesdk.bench.workload import crowd
from gazesdk.errors import BackendError
from gazesdk.face.pose import head_poses
from gazesdk.preprocess.encode import encode
from gazesdk.preprocess.warp import NormalisedFaces, normalise_faces
from training.checkpoint import CheckpointInfo, load_checkpoint
from training.hardware import to_device
from training.models.registry import build_network

MODELS = ("alexnet-lc-fd3", "haze-2x", "haze-3x", "haze-4x")


def compare(models: tuple[str, ...], rounds: int) -> Iterator[Row]:
    for network, info, face in _subjects(models):
        with TemporaryDirectory() as folder:
            write_bundle(Path(folder), {"gaze": export_network(network, info)})
            fp32, chosen = (Estimator(folder, backend=b, threads=1) for b in ("cpu:fp32", "cpu"))
        calls: dict[str, Callable[[], object]] = {
            "eager": partial(_eager, network, face),
            "fp32": partial(fp32.predict, face),
            "chosen": partial(chosen.predict, face),
        }
        eager_s, fp32_s, chosen_s = best_seconds(calls, 3 * rounds).values()
        yield {
            "model": info.name,
            "eager PyTorch, ms": 1e3 * eager_s,
            "runtime in FP32, ms": 1e3 * fp32_s,
            "runtime as exported, ms": 1e3 * chosen_s,
            "precision": chosen.precisions["gaze"],
            "speed-up": eager_s / chosen_s,
        }


def compare_on_gpu(models: tuple[str, ...], rounds: int) -> Iterator[Row]:
    """Needs PyTorch with CUDA, and onnxruntime-gpu."""
    if not torch.cuda.is_available():
        raise BackendError("PyTorch finds no GPU")
    for network, info, face in _subjects(models):
        with TemporaryDirectory() as folder:
            write_bundle(Path(folder), {"gaze": export_network(network, info, int8=False)})
            runtime = Estimator(folder, backend="cuda")
        calls: dict[str, Callable[[], object]] = {
            "eager": partial(_eager, network.cuda(), face),
            "cuda": partial(runtime.predict, face),
        }
        eager_s, cuda_s = best_seconds(calls, 10 * rounds).values()
        yield {
            "model": info.name,
            "eager PyTorch, ms": 1e3 * eager_s,
            "cuda backend, ms": 1e3 * cuda_s,
            "speed-up": eager_s / cuda_s,
        }


def _subjects(models: tuple[str, ...]) -> Iterator[tuple[Any, CheckpointInfo, NormalisedFaces]]:
    """Each of `models` is a name, or a checkpoint, on whose weights parity means more."""
    torch.set_num_threads(1)
    frame = crowd(8)
    intrinsics = Camera().intrinsics(frame.shape[1], frame.shape[0])
    poses = head_poses(Estimator(backend="cpu").pipeline.finder.find(frame), intrinsics)
    for model in models or MODELS:
        torch.manual_seed(0)
        trained = load_checkpoint(model) if Path(model).is_file() else None
        network: Any = trained[0] if trained else build_network(model).eval()
        faces = normalise_faces(frame, intrinsics, poses, network.spec)[0]
        info = (
            trained[1]
            if trained
            else CheckpointInfo(
                name=model,
                role="gaze",
                licence="",
                training_data="",
                examples=encode(faces, network.spec),
                spec=network.spec,
                validation_error_deg=90,
            )
        )
        first = NormalisedFaces(
            {"face": faces.patches["face"][:1]}, *(x if x is None else x[:1] for x in faces[1:])
        )
        yield network, info, first


@torch.inference_mode()
def _eager(network: Any, faces: NormalisedFaces) -> None:
    channels = network.spec.patches[0].dct_channels
    if channels is None:
        inputs = list(encode(faces, network.spec).values())
    else:
        planes = cv2.cvtColor(faces.patches["face"][0, 0], cv2.COLOR_BGR2YCrCb)[..., [0, 2, 1]]
        blocks = planes.astype(np.float32).reshape(28, 8, 28, 8, 3).transpose(4, 1, 3, 0, 2)
        coefficients = dctn(blocks, axes=(1, 2), norm="ortho").reshape(192, 28, 28)
        inputs = [coefficients[None, None, list(channels)]]
    answer = network(*to_device(inputs, next(network.parameters()).device))
    to_device(answer, torch.device("cpu"))  # waits for a GPU
