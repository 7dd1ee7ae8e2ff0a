"""Where training runs: the device, its fast precision, and the other `torchrun` processes."""

import atexit
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed


def training_device() -> torch.device:
    """This process's GPU if there is one, else the CPU. Under `torchrun`, joins the group."""
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    if process_count() > 1 and not distributed.is_initialized():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        atexit.register(distributed.destroy_process_group)
    return device


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def process_rank() -> int:
    """Only the process of rank 0 writes files."""
    return int(os.environ.get("RANK", 0))


def fast_precision(device: torch.device) -> torch.dtype:
    """A 16-bit type only where the hardware has it: emulated, it is many times slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def to_device(batch: Any, device: torch.device) -> Any:
    """Arrays become tensors on the device, also inside dicts, lists and tuples."""
    if isinstance(batch, np.ndarray):
        return torch.from_numpy(np.require(batch, requirements=("C", "W"))).to(device)
    if isinstance(batch, Tensor):
        return batch.to(device)
    if isinstance(batch, dict):
        return {name: to_device(value, device) for name, value in batch.items()}
    if isinstance(batch, tuple | list):
        values = [to_device(value, device) for value in batch]
        return getattr(batch, "_make", type(batch))(values)
    return batch


@torch.no_grad()
def average_over_processes(tensors: Iterable[Tensor]) -> None:
    """In place, in one message."""
    if process_count() == 1 or not (floats := [t for t in tensors if t.is_floating_point()]):
        return
    flat = torch.cat([tensor.flatten() for tensor in floats])
    distributed.all_reduce(flat)
    flat /= process_count()
    for tensor, mean in zip(floats, flat.split([t.numel() for t in floats]), strict=True):
        tensor.copy_(mean.view(tensor.shape))


def from_first_process(value: Any) -> Any:
    """The value that rank 0 holds, on every process."""
    box = [value]
    if process_count() > 1:
        distributed.broadcast_object_list(box)
    return box[0]
