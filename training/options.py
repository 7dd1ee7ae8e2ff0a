"""Command-line options that the commands on labelled data share."""

from pathlib import Path
from typing import Any

import click
import msgspec

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)


def names(context: Any, option: Any, text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(",") if name.strip()]


def _changes(context: Any, option: Any, texts: tuple[str, ...]) -> dict[str, Any]:
    changes = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise click.BadParameter(f"got {text!r}; expected NAME=VALUE")
        changes[name] = _value(value)
    return changes


def _value(text: str) -> Any:
    """JSON, but words need no quotes, which a shell would remove."""
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        if text.startswith("[") and text.endswith("]"):
            return [_value(item.strip()) for item in text[1:-1].split(",")]
        return text


def data_option(required: bool = True) -> Any:
    return click.option(
        "--data",
        "data_path",
        type=click.Path(exists=True, path_type=Path),
        required=required,
        help="A data set's folder, in any format of docs/datasets.md.",
    )


set_option = click.option(
    "--set",
    "changes",
    multiple=True,
    callback=_changes,
    metavar="NAME=VALUE",
    help="Change a setting of the network or its training; docs/papers.md lists them.",
)
test_people_option = click.option(
    "--test-people", callback=names, help="Held out, with commas. By default the paper's."
)
seed_option = click.option("--seed", type=click.IntRange(0), default=0)
workers_option = click.option(
    "--workers", type=click.IntRange(0, 64), default=2, help="How many make batches ahead."
)
imagenet_option = click.option(
    "--imagenet", type=FILE, help="ResNet-18 weights (safetensors) to start the backbones from."
)
