"""`python -m training train NAME --data FOLDER`, for every model of the two papers."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import click

from training import options
from training.assets.folder import GAZE_TRAINING_DATA, LICENCE
from training.datasets.opening import open_set
from training.datasets.splits import describe_training, everyone, split_by_person, usual_test_people
from training.hardware import process_rank
from training.models.names import HAZE_LITE
from training.recipes.choice import choose_recipe
from training.recipes.haze_lite import train_on_renders
from training.recipes.run import Run, Trained, save_trained


@click.command(short_help="One of the papers' models.")
@options.data_option(required=False)
@click.option(
    "--assets",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help=f"In place of --data, for {HAZE_LITE}: train on renders, as the bundled one was.",
)
@click.option(
    "--photos",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="With --assets: a `faces` folder from a run of the default network, to train on too.",
)
@click.option("--output", type=options.NEW_FOLDER, help="By default runs/NAME.")
@click.option("--epochs", type=click.IntRange(1), help="Of each phase. By default the paper's.")
@options.test_people_option
@click.option("--leave-one-out", is_flag=True, help="Train once for each person held out.")
@click.option("--start-from", type=options.FILE, help="A checkpoint of the same model.")
@options.imagenet_option
@options.set_option
@options.seed_option
@options.workers_option
@click.pass_context
def paper_model(
    context: click.Context,
    data_path: Path | None,
    assets: Path | None,
    photos: Path | None,
    output: Path | None,
    epochs: int | None,
    test_people: list[str],
    leave_one_out: bool,
    changes: dict[str, Any],
    **run_options: Any,
) -> None:
    """Train one of the papers' models, and score it on people whom it has not seen."""
    name = str(context.info_name)
    run = Run(output or Path("runs", name), **run_options)
    recipe = choose_recipe(name, changes, epochs, on_renders=data_path is None)
    if data_path is None:
        if assets is None or name != HAZE_LITE or test_people or leave_one_out:
            raise click.UsageError("Missing option '--data'.")
        trained = train_on_renders(recipe.options, recipe.plan, assets, photos, run)
        _finish(trained, name, recipe.options, run, GAZE_TRAINING_DATA, LICENCE)
        return
    if photos:
        raise click.UsageError("--photos goes with --assets, not with --data.")
    if assets or (leave_one_out and test_people):
        pair = "--data or --assets" if assets else "--test-people or --leave-one-out"
        raise click.UsageError(f"Give {pair}, not both.")

    data = open_set(data_path)
    folds = [test_people or usual_test_people(data, recipe.paper)]
    if leave_one_out:
        folds = [[person] for person in everyone(data)]
    errors_deg = []
    for number, held_out in enumerate(folds):
        fold = replace(run, folder=run.folder / f"fold-{number}") if leave_one_out else run
        split = split_by_person(data, held_out, run.seed)
        _say(f"{data.name}: {len(split.training)} faces train; {', '.join(held_out)} held out")
        trained = recipe.train(data, split, fold)
        licence = f"As the terms of its training data ({data.name}) allow"
        _finish(
            trained, name, recipe.options, fold, describe_training(data, split.training), licence
        )
        errors_deg.append(trained.figures["error_deg"])
    if leave_one_out:
        _say(f"Over {len(folds)} people: {fmean(errors_deg):.2f} ± {stdev(errors_deg):.2f} degrees")


def _finish(
    trained: Trained, name: str, options: dict[str, Any], run: Run, data: str, licence: str
) -> None:
    path = run.folder / f"{name}.safetensors"
    save_trained(path, trained, name, options, data, licence)
    _say(f"Error on held-out people: {trained.figures['error_deg']:.2f} degrees")
    _say(f"Next: python -m export.onnx {path} --output {run.folder / 'bundle'}")


def _say(text: str) -> None:
    if not process_rank():
        click.echo(text)
