"""`python -m training reproduce PAPER --data FOLDER`."""

import platform
import zlib
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import click
import msgspec
import torch

from gazesdk.errors import InputError
from gazesdk.files import write_files
from training import options
from training.checkpoint import running_command
from training.datasets.gaze_set import GazeSet
from training.datasets.opening import open_set
from training.datasets.splits import Paper, faces_of, split_by_person, usual_test_people
from training.hardware import from_first_process, process_rank, training_device
from training.models.haze_settings import NAMED
from training.recipes.channel_selection import calibrate, faces_per_second
from training.recipes.choice import Recipe, choose_recipe
from training.recipes.run import Run
from training.reproduce import report
from training.reproduce.experiments import Table, haze_tables, published_on, thesis_tables
from training.run_folder import STATE

_USUAL_SEEDS = {"haze": 3, "channel-selection": 10}


@click.command()
@click.argument("paper", type=click.Choice(list(_USUAL_SEEDS)))
@options.data_option()
@click.option("--output", type=options.NEW_FOLDER, help="By default runs/reproduce-PAPER.")
@click.option("--seeds", type=click.IntRange(1), help="By default 3 for haze, else 10.")
@click.option("--epochs", type=click.IntRange(1), help="Of each phase. By default the paper's.")
@click.option("--only", callback=options.names, help='Rows such as "alexnet-lc-*" or "5:*,3:4x*".')
@click.option("--model", type=click.Choice(list(NAMED)), help="For haze: use it in every row.")
@options.test_people_option
@options.imagenet_option
@options.set_option
@options.workers_option
def reproduce(
    paper: Paper,
    data_path: Path,
    output: Path | None,
    seeds: int | None,
    epochs: int | None,
    only: list[str],
    model: str | None,
    test_people: list[str],
    changes: dict[str, Any],
    **run_options: Any,
) -> None:
    """Measure a paper's tables on the data. The same command again goes on where it stopped."""
    output, seeds = output or Path("runs", f"reproduce-{paper}"), seeds or _USUAL_SEEDS[paper]
    data = open_set(data_path)
    test_people = test_people or usual_test_people(data, paper)
    tables = _chosen(haze_tables(data.name, model) if paper == "haze" else thesis_tables(), only)
    recipes = [
        [choose_recipe(row.model, _merged(row.changes, changes), epochs) for row in table.rows]
        for table in tables
    ]
    device = training_device()
    hardware = torch.cuda.get_device_name(device) if device.type == "cuda" else platform.machine()
    sections = [
        f"# {paper}, measured on {data.name}\n\n`{running_command()}`\n\n{len(data)} faces; "
        f"{', '.join(test_people)} held out. Errors are in degrees: mean and standard deviation "
        f"over {seeds} seeds. Times are on {hardware}, with {torch.get_num_threads()} threads.\n"
    ]
    run = Run(output / "runs", shared=True, **run_options)
    for table, rows in zip(tables, recipes, strict=True):
        measured = [
            [_measure(recipe, data, test_people, replace(run, seed=seed)) for seed in range(seeds)]
            for recipe in rows
        ]
        if not process_rank():
            source = published_on(paper, table, data.name)
            sections.append(report.markdown(table, measured, source))
            report.plot(table, measured, source, output)
            (output / "report.md").write_text("\n".join(sections), encoding="utf-8")
    if not process_rank():
        click.echo("\n".join([*sections, f"Wrote {output / 'report.md'}"]))


def _merged(own: Any, changes: dict[str, Any]) -> dict[str, Any]:
    """A user may change how pictures are degraded or scaled, but not what a row compares."""
    chosen = {name: changes[name] for name in ("degradation", "raw_input") if name in changes}
    return {**changes, **own, **chosen}


def _chosen(tables: list[Table], patterns: list[str]) -> list[Table]:
    if not patterns:
        return tables
    names = [f"{table.number}:{row.label}" for table in tables for row in table.rows]
    wanted = set()
    for pattern in patterns:
        matches = {
            name for name in names if fnmatch(name, pattern) or fnmatch(name, f"?:{pattern}")
        }
        if not matches:
            raise InputError(f"no row matches {pattern!r}; there are {'; '.join(names)}")
        wanted |= matches
    kept = [
        table._replace(rows=[row for row in table.rows if f"{table.number}:{row.label}" in wanted])
        for table in tables
    ]
    return [table for table in kept if table.rows]


def _measure(recipe: Recipe, data: GazeSet, test_people: list[str], run: Run) -> dict[str, float]:
    data_key = zlib.crc32(data.directions.round(3).tobytes())
    run = replace(run, folder=run.folder / f"data-{data_key:08x}")
    folder, _ = run.phase(recipe.name, recipe, test_people)
    result = folder.with_suffix(".json")
    if known := from_first_process(result.read_bytes() if result.exists() else None):
        return msgspec.json.decode(known, type=dict[str, float])

    if recipe.paper == "channel-selection":
        run = replace(run, folder=folder)
    trained = recipe.train(data, split_by_person(data, test_people, run.seed), run)
    figures = trained.figures
    if recipe.paper == "channel-selection":
        faces = faces_of(data, test_people[-1:])
        figures |= calibrate(trained.network, recipe.plan, data, faces, run).figures
        figures["faces_per_s"] = faces_per_second(trained.network, data, faces)
    if not process_rank():
        write_files({result: msgspec.json.encode(figures)})
        # 400 runs' weights and optimiser states would fill a disk.
        for path in (*folder.glob("*/*.safetensors"), *run.folder.glob(f"alternating-*/{STATE}")):
            path.unlink()
    return figures
