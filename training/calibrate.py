"""`python -m training calibrate`: fine-tune a gaze network for one person."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from gazesdk.errors import InputError
from training import options
from training.checkpoint import load_gaze_checkpoint
from training.datasets.opening import open_set
from training.datasets.splits import describe_training, everyone, faces_of, people_seen
from training.recipes import channel_selection
from training.recipes.run import Run, save_trained
from training.settings import changed, split_changes


@click.command()
@click.argument("checkpoint", type=options.FILE)
@options.data_option()
@click.option("--person", help="Needed unless the data has just one whom the model has not seen.")
@click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), help="The new checkpoint."
)
@options.set_option
@options.seed_option
@options.workers_option
def calibrate(
    checkpoint: Path,
    data_path: Path,
    person: str | None,
    output: Path | None,
    changes: dict[str, Any],
    seed: int,
    workers: int,
) -> None:
    """Fine-tune CHECKPOINT on 100 faces of one person, with batch norm frozen."""
    output = output or checkpoint.with_name(f"{checkpoint.stem}-calibrated.safetensors")
    if output.exists():
        raise InputError(f"{output} exists: choose another --output, or delete it")
    (changes,) = split_changes(changes, channel_selection.ChannelPlan)
    plan = changed(channel_selection.ChannelPlan(), changes)
    network, info, _ = load_gaze_checkpoint(checkpoint)
    data = open_set(data_path)
    if person is None:
        people, seen = everyone(data), people_seen(info.training_data, data)
        person, *others = [name for name in people if name not in seen] or people
        if others:
            raise InputError(f"choose a --person: {', '.join([person, *others][:30])}")

    with TemporaryDirectory() as folder:
        run = Run(Path(folder), seed, workers)
        trained = channel_selection.calibrate(network, plan, data, faces_of(data, [person]), run)
    before_deg, after_deg = trained.figures["uncalibrated_deg"], trained.figures["error_deg"]
    sources = f"{info.training_data}\n{describe_training(data, trained.training.indices)}"
    save_trained(output, trained, info.name, info.options, sources, info.licence)
    click.echo(f"Error on {person}'s other faces: {before_deg:.2f} before, {after_deg:.2f} after")
    if after_deg >= before_deg:
        click.echo("Calibration did not help: keep the first checkpoint, or record more faces.")
    else:
        click.echo(f"Next: python -m export.onnx {output} --output {output.with_suffix('')}")
