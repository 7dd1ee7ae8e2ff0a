"""`python -m export.trt`: a bundle in, TensorRT engines for this device out. It needs no torch."""

from __future__ import annotations

import shlex
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec
from tqdm import tqdm

from export.engines import EngineBuilder
from export.parity import compare
from gazesdk.backends.base import PRECISIONS, Precision
from gazesdk.backends.cuda import the_gpu
from gazesdk.backends.engine_cache import EngineCache, Target, seal, unseal
from gazesdk.backends.requirements import missing
from gazesdk.backends.tensorrt import EngineRunner
from gazesdk.backends.tensorrt_library import the_tensorrt
from gazesdk.bundle import Bundle, Network, load_bundle
from gazesdk.errors import BackendError, GazeError
from gazesdk.files import write_files
from gazesdk.manifest import Role

if TYPE_CHECKING:
    from export.precision import Lowered

_NEW_FOLDER = click.Path(file_okay=False, path_type=Path)


def lower_bundle(
    bundle: Bundle, precision: Precision, calibration: Path | None
) -> dict[Role, Lowered]:
    if find_spec("onnx") is None:  # an extra, which `--help` and its own absence must not need
        raise missing("onnx")
    from export.calibration import record_inputs
    from export.precision import lower_network

    inputs = record_inputs(bundle, calibration) if calibration else {}
    graphs = {}
    for role, network in bundle.networks.items():
        graphs[role] = lowered = lower_network(network, precision, inputs.get(role, []))
        click.echo(f"{role}: {lowered.share_of_macs:.0%} in {precision.upper()}; {lowered.parity}")
    return graphs


def write_graphs(graphs: dict[Role, Lowered], precision: Precision, folder: Path) -> None:
    report = {
        role: {
            "share_of_macs": lowered.share_of_macs,
            "kept_in_fp32": lowered.kept_in_fp32,
            **lowered.parity._asdict(),
        }
        for role, lowered in graphs.items()
    }
    files = {
        folder / f"{role}-{precision}.onnx": lowered.graph.serialise()
        for role, lowered in graphs.items()
    }
    files[folder / f"parity-{precision}.json"] = msgspec.json.format(msgspec.json.encode(report))
    write_files(files)


def write_engines(
    bundle: Bundle,
    graphs: dict[Role, Lowered],
    precision: Precision,
    cache: EngineCache,
    workspace_mb: int,
) -> None:
    """Nothing is written until every engine has answered the reference inputs correctly."""
    target, timings, files = Target.here(), b"", {}
    with suppress(BackendError):
        timings = unseal(cache.timing_path(target))[1]
    with the_gpu().current(), tqdm(total=len(graphs), unit="engine", disable=None) as bar:
        builder = EngineBuilder(the_tensorrt(), workspace_mb << 20, timings, bar.set_postfix_str)
        for role, network in bundle.networks.items():
            bar.set_description(role)
            plan = builder.build(graphs[role].graph.serialise(), network.record)
            inputs, expected = network.references()
            with closing(EngineRunner(plan, network.record, precision)) as runner:
                parity = compare(role, expected, runner.run(inputs), precision)
            bar.write(f"{role} engine: {parity.require(f'the {role} engine')}")
            serial = _last_serial(cache, network, target) + 1
            files[cache.path(network, precision, target)] = seal(
                plan, target, network.graph_hash, precision, serial
            )
            bar.update()
        files[cache.timing_path(target)] = seal(builder.timings, target)
        del builder  # while the context is current
    write_files(files)


def _last_serial(cache: EngineCache, network: Network, target: Target) -> int:
    serials = [0]
    for precision in PRECISIONS:
        with suppress(BackendError):
            serials.append(cache.read(network, precision, target).serial)
    return max(serials)


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("model", default="default")
@click.option("--fp16", is_flag=True, help="Half precision. This is the default.")
@click.option("--int8", is_flag=True, help="8-bit integers.")
@click.option("--fp32", is_flag=True, help="Full precision.")
@click.option(
    "--calibration",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of your camera's pictures, to calibrate on and to check parity on.",
)
@click.option("--output", type=_NEW_FOLDER, help="A folder for the engines, in place of the cache.")
@click.option(
    "--graphs-only", type=_NEW_FOLDER, help="Write graphs and their report. No GPU needed."
)
@click.option(
    "--workspace-mb",
    type=click.IntRange(16, 2**20),
    default=512,
    show_default=True,
    help="The GPU memory that a layer may use as scratch.",
)
def main(
    model: str,
    calibration: Path | None,
    output: Path | None,
    graphs_only: Path | None,
    workspace_mb: int,
    **flags: bool,
) -> None:
    """Build TensorRT engines for MODEL, a bundled name or a bundle's folder."""
    precision, *others = [each for each in PRECISIONS if flags[each]] or [PRECISIONS[1]]
    if others:
        raise click.UsageError("give only one of --fp16, --int8 and --fp32")
    if output and graphs_only:
        raise click.UsageError("give --output or --graphs-only, not both")
    try:
        bundle = load_bundle(model)
        if graphs_only:
            write_graphs(lower_bundle(bundle, precision, calibration), precision, graphs_only)
            click.echo(f"Wrote the graphs and their parity report to {graphs_only}.")
            return
        Target.here()  # before the slow part, so that a missing GPU is reported at once
        graphs, cache = lower_bundle(bundle, precision, calibration), EngineCache(output)
        write_engines(bundle, graphs, precision, cache, workspace_mb)
    except (GazeError, OSError) as error:
        raise click.ClickException(str(error)) from None
    bench = ["gazesdk", "bench", model, *(["--engines", str(output)] if output else [])]
    click.echo(f"Wrote the engines to {cache.folder}. Next:\n  {shlex.join(bench)}")


if __name__ == "__main__":
    main()
