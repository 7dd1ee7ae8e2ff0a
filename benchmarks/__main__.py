"""`python -m benchmarks`: every comparison, as Markdown tables."""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

import click
import cv2

from benchmarks.report import Row, table
from benchmarks.timing import on_cores
from gazesdk.bundle import bundled_names, load_bundle
from gazesdk.media.video import VIDEO_SUFFIXES

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_TWO_CORES = ("threads", "command-line", "longer")


def _call(name: str, *arguments: Any) -> Callable[[], Iterable[Row]]:
    """Imports late, so that a part needs only its own libraries."""
    module, function = name.split(".")
    return lambda: getattr(import_module(f"benchmarks.{module}"), function)(*arguments)


@click.command()
@click.argument("parts", nargs=-1)
@click.option(
    "--clips", type=_FOLDER, help="Real videos: for clips, threads, command-line and longer."
)
@click.option("--photos", type=_FOLDER, help="ZIP files of labelled photographs: for accuracy.")
@click.option("--intel", type=_FOLDER, help="Intel's four networks, as XML and BIN files.")
@click.option("--assets", type=_FOLDER, help="The training assets: for training.")
@click.option("--model", default="default", show_default=True)
@click.option("--paper", "papers", multiple=True, help="A paper's model or a checkpoint of one.")
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
@click.option("--frames", type=click.IntRange(10), default=500_000, help="Of the endurance run.")
def main(
    parts: tuple[str, ...],
    clips: Path | None,
    photos: Path | None,
    intel: Path | None,
    assets: Path | None,
    model: str,
    papers: tuple[str, ...],
    rounds: int,
    frames: int,
) -> None:
    """Run PARTS, or all that the folders allow. Contenders take turns; the best round counts."""
    cv2.setNumThreads(1)
    offered = {
        "dct": _call("dct.compare", load_bundle(model).spec, 20 * rounds),
        "faces": _call("scaling.faces", model, rounds),
        "start-up": _call("scaling.start_up", model, intel, rounds),
        "papers": _call("papers.compare", papers, rounds),
        "endurance": _call("scaling.endurance", model, frames),
    }
    if videos := clips and sorted(p for p in clips.iterdir() if p.suffix.lower() in VIDEO_SUFFIXES):
        longest = max(videos, key=lambda path: cv2.VideoCapture(path).get(cv2.CAP_PROP_FRAME_COUNT))
        offered["clips"] = _call("clips.compare", videos, model, intel, rounds)
        offered["threads"] = _call("scaling.threads", longest, model, rounds)
        offered["command-line"] = _call("command_line.rates", longest, model, rounds)
        offered["longer"] = _call("command_line.longer", longest, model)
    if photos:
        models = list(dict.fromkeys([model, *bundled_names()]))
        offered["accuracy"] = _call("accuracy.compare", sorted(photos.glob("*.zip")), models, intel)
    if assets:
        offered["training"] = _call("training_rates.measure", assets, rounds)
    if "papers-gpu" in parts:  # only when named: most machines have no GPU
        offered["papers-gpu"] = _call("papers.compare_on_gpu", papers, rounds)
    if unknown := set(parts) - set(offered):
        raise click.UsageError(
            f"got {unknown.pop()}; with these folders, expected {', '.join(offered)}"
        )
    for part in parts or offered:
        with on_cores(2 if part in _TWO_CORES else 1):
            click.echo(f"\n## {part}\n\n{table(list(offered[part]()))}")


if __name__ == "__main__":
    main()
