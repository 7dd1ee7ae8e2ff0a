"""`gazesdk demo`: the whole pipeline on a bundled picture."""

import time
from itertools import count
from pathlib import Path

import click

from gazesdk.cli import options

SAMPLE = Path(__file__).with_name("sample.jpg")


@click.command()
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write the picture.  [default: gaze-demo.jpg, or the next free name]",
)
@options.model_option
@options.backend_option
def demo(output: Path | None, model: str, backend: str) -> None:
    """Draw the gaze of three rendered people into a picture."""
    from gazesdk.drawing import draw_faces
    from gazesdk.estimator import Estimator
    from gazesdk.media.outputs import check_outputs
    from gazesdk.media.pictures import read_picture, write_picture

    output = output or _free_name()
    check_outputs([output], [SAMPLE])
    image = read_picture(SAMPLE)
    with Estimator(model, backend=backend) as estimator:
        estimator.estimate(image)  # the first call sets up buffers
        began_s = time.perf_counter()
        faces = estimator.estimate(image)
        took_ms = (time.perf_counter() - began_s) * 1e3
        click.echo(f"Found {len(faces)} faces in {took_ms:.1f} ms on {estimator.backend}:")
    for face in sorted(faces, key=lambda face: face.box[0]):
        answer = str(face.status)
        if gaze := face.gaze:
            answer = (
                f"pitch {gaze.pitch_deg:+5.1f}, yaw {gaze.yaw_deg:+5.1f}, "
                f"within {gaze.uncertainty_deg:.1f} degrees"
            )
        click.echo(f"  at x = {face.box[0]:3.0f} px: {answer}")
    write_picture(output, draw_faces(image, faces))
    click.echo(f"Wrote {output}. For your camera: gazesdk run 0 --show")


def _free_name() -> Path:
    names = (Path(f"gaze-demo{f'-{n}' if n > 1 else ''}.jpg") for n in count(1))
    return next(name for name in names if not name.exists())
