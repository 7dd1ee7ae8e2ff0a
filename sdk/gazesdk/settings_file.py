"""Reading the small files that people type or keep: cameras, zones and profiles."""

import json
import math
import unicodedata
from collections.abc import Callable
from os import PathLike
from typing import Any, TypeVar

from gazesdk.errors import InputError

MAX_BYTES = 4_000_000
Settings = TypeVar("Settings")


def read_settings(
    path: str | PathLike[str], kind: str, parse: Callable[[str], Settings]
) -> Settings:
    """`parse` a file's text. Whatever goes wrong, the error names the file and the cause."""
    try:
        with open(path, "rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 1_000_000} MB")
        text = raw.decode(json.detect_encoding(raw))
        return parse(unicodedata.normalize("NFC", "\n".join(text.splitlines())).strip("\0\x1a"))
    except OSError as error:
        cause = error.strerror or str(error)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"line {line} is not UTF-8 text; save the file as UTF-8"
    except RecursionError:
        cause = "it is nested too deeply"
    except (ValueError, SyntaxError, OverflowError) as error:
        cause = str(error).replace("`$.", "`")
    raise InputError(f"{kind} {path}: {cause}")


def tidied(value: Any, where: str = "") -> Any:
    """A parsed document with its keys in lower case, refused if it holds NaN or infinity."""
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"Expected a finite number, got {value} - at `{where.lstrip('.')}`")
    if isinstance(value, list):
        return [tidied(item, f"{where}[{index}]") for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    table: dict[str, Any] = {}
    for key, item in value.items():
        item = tidied(item, f"{where}.{key}")
        if key.lower() in table:
            raise ValueError(
                f"`{where.lstrip('.')}.{key}` is given twice, in different letter case"
            )
        table[key.lower()] = item
    return table
