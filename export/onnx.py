"""`python -m export.onnx`: checkpoints in, a bundle out."""

import io
import shlex
import warnings
from pathlib import Path

import click
import numpy as np
import torch
from onnx import helper

from export.bundling import Packaged, package, write_bundle
from export.graphs import OPSET, Graph, count_rows, take
from export.parity import ExportError, compare
from export.references import reference_inputs
from export.simplify import simplify
from gazesdk.arrays import Tensors
from gazesdk.bundle import References
from gazesdk.errors import GazeError
from gazesdk.manifest import Role
from training.checkpoint import CheckpointInfo, load_checkpoint

_MAX_EXAMPLES = 256
_ROWS_A_RUN = 16


class _Positional(torch.nn.Module):
    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.net = network

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(self.net(*inputs).values())


def export_network(
    network: torch.nn.Module, info: CheckpointInfo, *, int8: bool = True
) -> Packaged:
    if not info.examples or not count_rows(info.examples):
        raise ExportError(f"the checkpoint of {info.name} has no example inputs")
    examples = take(info.examples, slice(_MAX_EXAMPLES))
    return package(
        to_graph(network.eval(), info.role, examples),
        info.role,
        References(examples, _answers(network, examples)),
        reference_inputs(info.role, info.spec),
        int8=int8,
        name=info.name,
        licence=info.licence,
        training_data=info.training_data,
        command=info.command,
        validation_error_deg=info.validation_error_deg,
        spec=info.spec if info.role == "gaze" else None,
    )


def to_graph(network: torch.nn.Module, role: Role, examples: Tensors) -> Graph:
    *probes, unseen = _probes(role, examples)
    answers = [_answers(network, probe) for probe in probes]
    input_axes, output_axes = _varying_axes(probes), _varying_axes(answers)
    file = io.BytesIO()
    # The tracing exporter takes a fraction of a second, where the default one takes many.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            torch.onnx.export(
                _Positional(network).eval(),
                tuple(torch.tensor(rows) for rows in probes[0].values()),
                file,  # type: ignore[arg-type]
                dynamo=False,
                opset_version=OPSET,
                input_names=list(input_axes),
                output_names=list(output_axes),
                dynamic_axes=input_axes | output_axes,
            )
        except RuntimeError as error:
            raise ExportError(f"the {role} network has no ONNX form: {error}") from None
    graph = Graph.parse(file.getvalue())
    if graph.opset != OPSET:
        raise ExportError(f"PyTorch wrote opset {graph.opset}; expected {OPSET}")
    for value in graph.frame.graph.output:  # the exporter loses track of fixed lengths
        axes, shape = output_axes[value.name], answers[0][value.name].shape
        lengths = [axes.get(axis, length) for axis, length in enumerate(shape)]
        kind = value.type.tensor_type.elem_type
        value.CopyFrom(helper.make_tensor_value_info(value.name, kind, lengths))
    graph = simplify(graph, probes)
    # Tracing and simplifying both learn from the shapes that they see.
    parity = compare(role, _answers(network, unseen), graph.run(unseen), "fp32")
    parity.require(f"the {role} graph, on inputs of another size,")
    return graph


def _probes(role: Role, examples: Tensors) -> list[Tensors]:
    """Inputs of four sizes: pictures for the detector, and batches for the others."""
    if role != "detector":
        return [take(examples, np.arange(rows) % count_rows(examples)) for rows in (2, 1, 5, 3)]
    return [
        {
            name: np.pad(rows[:1], [(0, 0), (0, 0), (0, height), (0, width)], "wrap")[
                ..., :height, :width
            ].copy()
            for name, rows in examples.items()
        }
        for height, width in ((64, 96), (88, 40), (136, 176), (120, 152))
    ]


def _varying_axes(samples: list[Tensors]) -> dict[str, dict[int, str]]:
    return {
        name: {
            axis: f"{name}_{axis}" if axis else "batch"
            for axis in range(first.ndim)
            if any(sample[name].shape[axis] != first.shape[axis] for sample in samples)
        }
        for name, first in samples[0].items()
    }


@torch.no_grad()
def _answers(network: torch.nn.Module, inputs: Tensors) -> Tensors:
    columns = (torch.tensor(rows).split(_ROWS_A_RUN) for rows in inputs.values())
    pieces = [network(*piece) for piece in zip(*columns, strict=True)]
    return {name: torch.cat([piece[name] for piece in pieces]).numpy() for name in pieces[0]}


@click.command()
@click.argument(
    "checkpoints",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="The bundle's folder. By default, beside the first checkpoint and named after it.",
)
@click.option("--int8/--no-int8", default=True, help="Add INT8 graphs for the CPU, where faster.")
def main(checkpoints: tuple[Path, ...], output: Path | None, int8: bool) -> None:
    """Turn CHECKPOINTS, one for each role, into a bundle. An existing one keeps its other roles."""
    folder = output or checkpoints[0].with_suffix(".bundle")
    networks: dict[Role, Packaged] = {}
    try:
        for path in checkpoints:
            network, info = load_checkpoint(path)
            if info.role in networks:
                raise ExportError(f"{path} is a second {info.role} network; a bundle holds one")
            networks[info.role] = packaged = export_network(network, info, int8=int8)
            size_mb = sum(map(len, packaged.files.values())) / 1e6
            click.echo(f"{info.role}: {info.name}, {size_mb:.1f} MB")
            click.echo("\n".join(f"  {line}" for line in packaged.report))
        write_bundle(folder, networks)
    except (GazeError, OSError) as error:
        raise click.ClickException(str(error)) from None
    name = shlex.quote(str(folder))
    click.echo(f"Wrote {folder}. Next:\n  gazesdk run SOURCE --model {name}")
    click.echo(f"  python -m export.trt {name} --fp16    (on an NVIDIA GPU)")


if __name__ == "__main__":
    main()
