"""`gazesdk calibrate`: a personal profile, from looks at dots on the screen."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from gazesdk.cli import options
from gazesdk.cli.scene_options import SceneRequest, scene_options, size_option


@dataclass(frozen=True)
class _Request(SceneRequest):
    profile: Path
    source: str
    targets: int
    keep_samples: Path | None
    model: str
    backend: str
    engines: Path | None
    camera_file: Path | None
    fov_deg: float | None
    size_px: tuple[int, int] | None


@click.command()
@click.argument("profile", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--source",
    default="0",
    envvar="GAZESDK_SOURCE",
    show_default=True,
    help="A camera's number or a stream.",
)
@scene_options
@click.option("--targets", type=click.IntRange(5, 16), default=9, show_default=True)
@click.option(
    "--keep-samples",
    type=click.Path(file_okay=False, path_type=Path),
    help="Store pictures of you, with their targets, in this new folder, for fine-tuning.",
)
@options.model_option
@options.backend_option
@options.engines_option
@options.camera_option
@options.fov_option
@size_option
def calibrate(**arguments: Any) -> None:
    """Show dots to look at, full screen, and write the correction for your eyes to PROFILE.

    Say what the screen is with --screen or --zones.
    """
    request = _Request(**arguments)

    from gazesdk.attention import Calibration, target_grid
    from gazesdk.cli.calibration_guide import Guide, full_screen
    from gazesdk.cli.kept_samples import KeptSamples
    from gazesdk.cli.terminal import messages
    from gazesdk.estimator import Estimator
    from gazesdk.media.sources import open_source

    if (scene := request.scene()) is None or scene.screen is None:
        raise click.UsageError("give --screen INCHES, or --zones with a [screen] table")
    _check_places(request)
    camera = options.chosen_camera(request.camera_file, request.fov_deg)
    with (
        messages(),
        Estimator(
            request.model, backend=request.backend, camera=camera, engines=request.engines
        ) as estimator,
        open_source(request.source, size_px=request.size_px) as source,
    ):
        if not source.live:
            raise click.UsageError("--source must be a camera or a live stream that sees you now")
        with full_screen(measure=not (request.zones or request.screen_px)) as window_px:
            if window_px:
                request = replace(request, screen_px=window_px)
                scene = request.scene()
            assert scene and scene.screen
            guide = Guide(source, estimator.tracker(), scene.screen)
            calibration, kept = Calibration(estimator.pipeline.gaze_hash), KeptSamples()
            guide.welcome()
            for frame, face, target_mm in guide.looks(target_grid(request.targets)):
                calibration.add(face, target_mm)
                if request.keep_samples:
                    kept.add(frame, target_mm)
            try:
                profile = calibration.fit()
                profile.save(request.profile)
            finally:
                if request.keep_samples and calibration.used:
                    kept.write(request.keep_samples, calibration.used, camera, request.camera_file)
            report = profile.report
            click.echo(
                f"Error {report.error_before_deg:.1f} degrees before, {report.error_deg:.1f} after "
                f"(cross-validated on {report.targets} of {request.targets} targets). Next:\n"
                f"  {_next_command(request)}"
            )
            guide.try_out(profile)


def _check_places(request: _Request) -> None:
    """Before anybody sits through the dots."""
    from gazesdk.attention import Profile
    from gazesdk.errors import InputError
    from gazesdk.media.outputs import check_outputs

    folder = request.keep_samples
    if folder and folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; expected a new folder for the samples")
    check_outputs(
        [request.profile, folder and folder / "labels.csv"], [request.zones, request.camera_file]
    )
    if request.profile.exists():
        try:
            Profile.load(request.profile)
        except InputError:
            raise InputError(
                f"{request.profile} exists and is no profile; choose another name"
            ) from None


def _next_command(request: _Request) -> str:
    """The run that sees the camera and the screen as this calibration did."""

    def size(size_px: tuple[int, int] | None) -> str | None:
        return None if size_px is None else "{}x{}".format(*size_px)

    # A stream's address may hold a password.
    words = ["gazesdk", "run", request.source if request.source.isdigit() else "SOURCE"]
    for option, value in {
        "--profile": request.profile,
        "--zones": request.zones,
        "--screen": request.screen_in and f"{request.screen_in:g}",
        "--screen-px": size(request.screen_px),
        "--camera": request.camera_file,
        "--fov": request.fov_deg,
        "--size": size(request.size_px),
        "--model": None if request.model == "default" else request.model,
    }.items():
        words += [] if value is None else [option, str(value)]
    return shlex.join(words + ["--mirrored"] * request.mirrored)
