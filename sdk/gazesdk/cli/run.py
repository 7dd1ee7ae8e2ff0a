"""`gazesdk run`: gaze for a picture, a folder, a video, a camera or a stream."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gazesdk.cli import options
from gazesdk.cli.options import INPUT_FILE, OUTPUT_FILE
from gazesdk.cli.scene_options import SceneRequest, scene_options, size_option

if TYPE_CHECKING:
    from gazesdk.geometry.camera import Camera
    from gazesdk.media.attention import AttentionSink
    from gazesdk.media.sinks import Sink
    from gazesdk.media.sources import Source


def _address(
    context: click.Context, _: click.Parameter, text: str | None
) -> tuple[str, int] | None:
    if text is None:
        return None
    host, _colon, port = text.strip().rpartition(":")
    if not re.fullmatch(r"[0-9]{1,5}", port) or int(port) > 65535:
        raise click.BadParameter(f"got {text!r}; expected PORT or HOST:PORT")
    return host.strip("[]") or "127.0.0.1", int(port)


@dataclass(frozen=True)
class _Request(SceneRequest):
    source: str
    jsonl: Path | None
    csv: Path | None
    output: Path | None
    show: bool
    serve: bool
    listen: tuple[str, int] | None
    model: str
    backend: str
    engines: Path | None
    threads: int | None
    camera_file: Path | None
    fov_deg: float | None
    size_px: tuple[int, int] | None
    min_face_px: float | None
    profile: Path | None
    events: Path | None
    summary: Path | None
    heat_map: Path | None
    quiet: bool


@click.command()
@click.argument("source", envvar="GAZESDK_SOURCE")
@click.option("--jsonl", type=OUTPUT_FILE, help="Write a line for each frame; - is the terminal.")
@click.option("--csv", type=OUTPUT_FILE, help="Write a row for each face.")
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path, readable=False),
    help="Write the picture, video or folder with arrows drawn on.",
)
@click.option("--show", is_flag=True, help="Show the frames in a window.")
@click.option("--serve", is_flag=True, help="Show the frames on a web page.")
@click.option(
    "--listen",
    metavar="[HOST:]PORT",
    callback=_address,
    help="Where to serve.  [default: 127.0.0.1:8420]",
)
@options.model_option
@options.backend_option
@options.engines_option
@options.threads_option
@options.camera_option
@options.fov_option
@size_option
@click.option(
    "--min-face",
    "min_face_px",
    type=float,
    metavar="PIXELS",
    help="The smallest face to look for.  [default: a twentieth of the longer side, at least 24]",
)
@click.option("--profile", type=INPUT_FILE, help="A profile from `gazesdk calibrate`.")
@scene_options
@click.option(
    "--events", type=OUTPUT_FILE, help="Write a JSON line for each visit, blink and alarm."
)
@click.option("--summary", type=OUTPUT_FILE, help="Write a CSV row for each person and zone.")
@click.option("--heat-map", type=OUTPUT_FILE, help="Write a picture of where people looked.")
@click.option("--quiet", "-q", is_flag=True, help="Show no progress bar.")
def run(**arguments: Any) -> None:
    """Find where each person in SOURCE looks.

    SOURCE is a picture, a folder, a video, a camera's number (0), a URL (rtsp://...) or a
    GStreamer pipeline. If no output is asked for, JSON Lines go to standard output.
    """
    request = _Request(**arguments)

    from tqdm import tqdm

    from gazesdk.cli.frame_loop import FrameLoop, at_its_own_pace
    from gazesdk.cli.terminal import messages, stopping_on_signals
    from gazesdk.estimator import Estimator
    from gazesdk.media.sources import open_source

    camera = options.chosen_camera(request.camera_file, request.fov_deg)
    with (
        messages(),
        Estimator(
            request.model,
            backend=request.backend,
            camera=camera,
            min_face_px=request.min_face_px,
            engines=request.engines,
            threads=request.threads,
        ) as estimator,
    ):
        loop = FrameLoop(estimator, request.profile)
        source = open_source(request.source, size_px=request.size_px, on_error=loop.report)
        with stopping_on_signals(source.stopped), source:
            sinks = _sinks(request, source, camera)
            watched = request.show or request.serve or request.listen
            prints = any(Path("-") in sink.files for sink in sinks) and sys.stdout.isatty()
            with tqdm(
                at_its_own_pace(source) if watched and not source.live else source,
                total=source.frame_count,
                unit=" frames",
                disable=request.quiet or prints or source.kind == "picture" or None,
            ) as frames:
                loop.run(frames, sinks, keep_going=source.kind == "folder")
    if loop.failures:
        raise click.ClickException(f"{loop.failures} of {len(source.files)} files failed")


def _sinks(request: _Request, source: "Source", camera: "Camera") -> "list[Sink]":
    """In the order of opening: those that can fail without touching a file come first."""
    from gazesdk.media.outputs import check_outputs
    from gazesdk.media.records import STANDARD_OUTPUT, Csv, JsonLines

    sinks: list[Sink] = []
    if request.show:
        from gazesdk.media.window import Window

        sinks.append(Window(source.stopped, camera))
    if request.serve or request.listen:
        from gazesdk.media.page import Page

        if source.kind in ("picture", "folder"):
            raise click.UsageError("--serve needs a video, a camera or a stream; try --output")
        sinks.append(Page(*(request.listen or ("127.0.0.1", 8420)), camera))
    if request.output:
        from gazesdk.media.annotated import Annotated

        sinks.append(Annotated(request.output, source, camera))
    attention = _attention(request, source)
    asked = sinks or request.csv or (attention and attention.files)
    if attention:
        sinks.append(attention)
    if request.jsonl or not asked:
        sinks.append(JsonLines(request.jsonl or STANDARD_OUTPUT, attention))
    if request.csv:
        sinks.append(Csv(request.csv, attention))

    model = Path(request.model)
    check_outputs(
        [file for sink in sinks for file in sink.files],
        [*source.files, request.camera_file, request.profile, request.zones, *model.glob("*")],
    )
    return sinks


def _attention(request: _Request, source: "Source") -> "AttentionSink | None":
    from gazesdk.attention import Scene
    from gazesdk.media.attention import AttentionSink
    from gazesdk.media.sources import is_picture

    scene, files = request.scene(), (request.events, request.summary, request.heat_map)
    if any(files) and source.files and all(map(is_picture, source.files)):
        raise click.UsageError("--events, --summary and --heat-map measure time: give a video")
    return AttentionSink(scene or Scene(), *files) if scene or any(files) else None
