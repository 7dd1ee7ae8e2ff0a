"""Safetensors files with a versioned JSON header: what checkpoints and resume states are."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from gazesdk.errors import InputError
from gazesdk.files import write_files

FORMAT_VERSION = 1
Header = TypeVar("Header")
Groups = dict[str, dict[str, Tensor]]


def write_tensors(path: Path, header: object, groups: Mapping[str, Mapping[str, Any]]) -> None:
    """Replace `path` in one step, so that a kill leaves the old file or the new one."""
    tensors = {
        f"{group}/{name}": torch.as_tensor(value)
        .detach()
        .to("cpu", copy=True, memory_format=torch.contiguous_format)
        for group, members in groups.items()
        for name, value in members.items()
    }
    metadata = {"version": str(FORMAT_VERSION), "header": msgspec.json.encode(header).decode()}
    write_files({path: save(tensors, metadata)})


def read_tensors(path: Path, header_type: type[Header]) -> tuple[Header, Groups]:
    groups: Groups = {}
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if (version := metadata.get("version")) != str(FORMAT_VERSION):
                raise InputError(
                    f"{path} has format version {version}; expected a file that "
                    f"`python -m training` wrote, of version {FORMAT_VERSION}"
                )
            header = msgspec.json.decode(metadata.get("header", ""), type=header_type)
            for key in file.keys():  # noqa: SIM118 (not a dict)
                group, _, name = key.partition("/")
                groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
    except (OSError, SafetensorError, msgspec.DecodeError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
    return header, groups


def set_weights(network: nn.Module, weights: Mapping[str, Tensor], source: Path) -> None:
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"the weights in {source} do not fit this network: {cause}") from error
