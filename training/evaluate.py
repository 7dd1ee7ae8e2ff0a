"""`python -m training evaluate`: any gaze model on any data set, through the model's own camera."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import torch
from tqdm import tqdm

from gazesdk import Estimator
from gazesdk.arrays import Floats
from gazesdk.bundle import load_bundle
from gazesdk.errors import InputError
from gazesdk.geometry.directions import separation_deg, to_directions
from gazesdk.preprocess.encode import encode
from gazesdk.preprocess.spec import GazeSpec
from gazesdk.preprocess.warp import NormalisedFaces
from training import options
from training.checkpoint import load_gaze_checkpoint
from training.datasets.gaze_set import GazeSet
from training.datasets.opening import open_set
from training.datasets.splits import everyone, faces_of, people_seen
from training.hardware import training_device
from training.recipes.scoring import on_device_of

_BATCH_FACES = 32


class Model(NamedTuple):
    spec: GazeSpec
    training_data: str
    angles_rad: Callable[[NormalisedFaces], Floats]


@contextmanager
def open_model(name: str, backend: str) -> Iterator[Model]:
    """A checkpoint runs in PyTorch, and a bundle in the runtime."""
    if not Path(name).is_file():
        record = load_bundle(name).networks["gaze"].record
        with Estimator(name, backend=backend) as runtime:
            yield Model(runtime.spec, record.training_data, lambda x: runtime.predict(x).angles_rad)
        return
    network, info, spec = load_gaze_checkpoint(Path(name))
    network.to(training_device())

    @torch.no_grad()
    def angles_rad(faces: NormalisedFaces) -> Floats:
        inputs = on_device_of(network, encode(faces, spec))
        return network(*inputs.values())["angles_rad"].cpu().numpy()

    yield Model(spec, info.training_data, angles_rad)


def errors_deg(model: Model, data: GazeSet, indices: Floats, face_px: int | None = None) -> Floats:
    """Measured in the data's own camera, so that models with different ones compare."""
    errors = []
    for first in tqdm(range(0, len(indices), _BATCH_FACES), unit="batch", delay=2, leave=False):
        batch = indices[first : first + _BATCH_FACES]
        cut = data.cut(batch, model.spec, face_px)
        answers = cut.cameras.to_camera(to_directions(model.angles_rad(cut.faces)))
        errors.append(separation_deg(answers, data.directions[batch]))
    return np.concatenate(errors)


@click.command()
@click.argument("model_name", metavar="MODEL")
@options.data_option()
@click.option("--people", callback=options.names, help="By default, all it was not trained on.")
@click.option("--face-px", type=click.IntRange(8), help="Shrink faces to this width first.")
@click.option("--backend", default="auto", help="For a bundle.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
def evaluate(
    model_name: str,
    data_path: Path,
    people: list[str],
    face_px: int | None,
    backend: str,
    as_json: bool,
) -> None:
    """Angular error of MODEL: a bundled name, a bundle's folder or a checkpoint."""
    with open_model(model_name, backend) as model:
        data = open_set(data_path)
        seen = people_seen(model.training_data, data)
        people = people or [person for person in everyone(data) if person not in seen]
        if not people:
            raise InputError(f"{model_name} was trained on everyone here; name some with --people")
        indices = faces_of(data, people)
        errors = errors_deg(model, data, indices, face_px)
    rows = {
        person: _summary(errors[data.people[indices] == person]) | {"trained_on": person in seen}
        for person in people
    }
    if as_json:
        click.echo(json.dumps({"data": data.name, **_summary(errors), "people": rows}, indent=2))
        return
    click.echo(f"{data.name:<20}{'faces':>8}{'mean, deg':>12}{'median':>8}")
    for label, row in [*rows.items(), ("all", _summary(errors))]:
        note = "  (trained on)" if row.get("trained_on") else ""
        figures = f"{row['faces']:>8}{row['mean_deg']:>12.2f}{row['median_deg']:>8.2f}"
        click.echo(f"{label:<20}{figures}{note}")


def _summary(errors: Floats) -> dict[str, Any]:
    return {
        "faces": len(errors),
        "mean_deg": float(errors.mean()),
        "median_deg": float(np.median(errors)),
    }
