"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from gazesdk.geometry.camera import Camera

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, allow_dash=True, readable=False, path_type=Path)

model_option = click.option(
    "--model", default="default", show_default=True, help="A bundled model's name, or a bundle."
)
backend_option = click.option(
    "--backend",
    default="auto",
    show_default=True,
    help="auto, cpu, cuda or tensorrt. A named backend never falls back.",
)
engines_option = click.option(
    "--engines",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of TensorRT engines, in place of the cache.",
)
threads_option = click.option(
    "--threads", type=click.IntRange(1, 256), help="CPU threads for the networks."
)
camera_option = click.option(
    "--camera", "camera_file", type=INPUT_FILE, help="An OpenCV or ROS calibration file."
)
fov_option = click.option(
    "--fov",
    "fov_deg",
    type=float,
    metavar="DEGREES",
    help="The field of view across the longer side.  [default: 60]",
)


def chosen_camera(camera_file: Path | None, fov_deg: float | None) -> "Camera":
    """The camera that `--camera` and `--fov` describe."""
    from gazesdk.geometry.camera import Camera

    if camera_file and fov_deg is not None:
        raise click.UsageError("give --camera or --fov, not both")
    if camera_file:
        return Camera.from_file(camera_file)
    return Camera() if fov_deg is None else Camera.from_fov(fov_deg)
