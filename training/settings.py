"""Changing a record of settings by name, with validation."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from gazesdk.errors import InputError
from gazesdk.preprocess.spec import Strict

Settings = TypeVar("Settings", bound=Strict)
Count = Annotated[int, Meta(ge=0, le=100_000)]
Size = Annotated[int, Meta(ge=1, le=4096)]
Share = Annotated[float, Meta(ge=0, le=1)]
Weight = Annotated[float, Meta(ge=0, le=1e6)]


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    try:
        return msgspec.convert({**msgspec.to_builtins(settings), **changes}, type(settings))
    except msgspec.ValidationError as error:
        raise InputError(f"bad setting: {error}") from None


def split_changes(changes: Mapping[str, Any], *kinds: type[Strict]) -> list[dict[str, Any]]:
    """For each kind of settings, the changes that are its own."""
    known = [name for kind in kinds for name in kind.__struct_fields__]
    if unknown := [name for name in changes if name not in known]:
        raise InputError(f"no setting is called {unknown[0]!r}; there are {', '.join(known)}")
    return [{k: v for k, v in changes.items() if k in kind.__struct_fields__} for kind in kinds]
