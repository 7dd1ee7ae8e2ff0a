"""`gazesdk bench`: how fast each backend runs a model on this device."""

import platform
from importlib.metadata import version
from pathlib import Path

import click
import msgspec

from gazesdk.bench.jetson import Jetson
from gazesdk.bench.results import BackendResult, Report
from gazesdk.bench.session import Settings, measure_apart
from gazesdk.cli import options
from gazesdk.errors import BackendError


@click.command()
@click.argument("model", default="default")
@click.option("--backend", help="Only this one, such as cpu or tensorrt:fp16.  [default: all]")
@options.engines_option
@options.threads_option
@click.option(
    "--seconds",
    type=click.FloatRange(0.01, 3600),
    default=3.0,
    show_default=True,
    help="The length of each paced run. The flat-out runs are shorter.",
)
@click.option(
    "--fps", type=click.FloatRange(1, 1000), default=30.0, show_default=True, help="The pace."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the tables.")
@click.option("--plot", "plot_path", type=options.OUTPUT_FILE, help="Write a chart, as a picture.")
def bench(
    model: str,
    backend: str | None,
    engines: Path | None,
    threads: int | None,
    seconds: float,
    fps: float,
    as_json: bool,
    plot_path: Path | None,
) -> None:
    """Time MODEL on 1280x720 frames with 1 and 8 faces. No outlier is left out."""
    from gazesdk.backends import BACKENDS
    from gazesdk.bench.plot import plot
    from gazesdk.media.outputs import check_outputs
    from gazesdk.media.pictures import check_writable_suffix, write_picture

    if plot_path:
        check_writable_suffix(plot_path)
        check_outputs([plot_path], [])
    offered = [f"{name}:{each}" for name, precisions in BACKENDS.items() for each in precisions]
    chosen = [name for name in offered if backend in (None, name.split(":")[0])] or [str(backend)]
    report, settings = (
        Report(model, _system(), [], {}),
        Settings(model, engines, threads, seconds, fps),
    )
    click.echo(", ".join(f"{name} {value}" for name, value in report.system.items()), err=True)
    for name in chosen:
        try:
            report.results.append(result := measure_apart(name, settings))
        except BackendError as error:
            report.unavailable[name] = str(error)
        else:
            if not as_json:
                click.echo(_table(result))
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in report.unavailable.items():
        names_by_reason.setdefault(reason, []).append(name)
    if not report.results:
        raise BackendError("; ".join(names_by_reason))
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(report)))
    else:
        for reason, names in names_by_reason.items():
            click.echo(f"\nNot run: {', '.join(names)}: {reason}")
    if plot_path:
        write_picture(plot_path, plot(report))


def _system() -> dict[str, str]:
    system = {"gazesdk": version("gazesdk"), "Python": platform.python_version()}
    system["platform"] = platform.platform()
    if mode := Jetson().power_mode():
        system["power mode"] = mode
    return system


def _table(result: BackendResult) -> str:
    precisions = ", ".join(f"{role} {precision}" for role, precision in result.precisions.items())
    memory = f", peak memory {result.peak_memory_mb:.0f} MB" if result.peak_memory_mb else ""
    lines = [
        f"\n{result.backend} ({precisions}): start-up {result.start_up_ms:.0f} ms{memory}",
        f"  {'ms':<14}{'faces':>6}{'mean':>9}{'p50':>9}{'p99':>9}{'worst':>9}",
    ]
    for row in result.timings:
        times = "".join(f"{ms:9.3f}" for ms in (row.mean_ms, row.p50_ms, row.p99_ms, row.worst_ms))
        readings = "".join(f"  {name} {value:.4g}" for name, value in row.readings.items())
        lines.append(f"  {row.stage + ', paced' * row.paced:<14}{row.faces:6d}{times}{readings}")
    return "\n".join(lines)
