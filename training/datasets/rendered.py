"""`python -m training render-set`: colour frames of rendered people, as pictures and a CSV."""

import csv
from dataclasses import replace
from pathlib import Path

import click
import cv2
import numpy as np
from tqdm import tqdm

from gazesdk.geometry.camera import Camera
from gazesdk.geometry.directions import to_angles_rad
from training.assets.folder import assets_option
from training.datasets.own_pictures import ANGLES, LABELS
from training.synthetic.canvas import over
from training.synthetic.moments import random_moment
from training.synthetic.renderer import Renderer

_SIZE_PX = (640, 480)


@click.command("render-set")
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
@assets_option
@click.option("--people", type=click.IntRange(1), default=30)
@click.option("--faces", type=click.IntRange(1), default=200, help="Of each person.")
def render_set(output: Path, assets: Path, people: int, faces: int) -> None:
    """Render people at a webcam, to try the papers' models without a public data set."""
    if output.exists() and any(output.iterdir()):
        raise click.ClickException(f"{output} is not empty")
    output.mkdir(parents=True, exist_ok=True)
    renderer, rng = Renderer(assets), np.random.default_rng(0)
    matrix = Camera().intrinsics(*_SIZE_PX).matrix
    rows: list[list[object]] = [["image", "person", *ANGLES]]
    for number in tqdm(range(people), unit="person"):
        person = renderer.random_person(rng)
        for frame in range(faces):
            moment = random_moment(rng)
            while moment.light.infrared or moment.rotation[2, 2] < 0.75:
                moment = random_moment(rng)
            shift_mm = rng.uniform((-60, -60, 350), (60, 20, 550)) - moment.position_mm
            moment = replace(
                moment,
                position_mm=moment.position_mm + shift_mm,
                target_mm=moment.target_mm + shift_mm,
            )
            render = renderer.render(person, moment, matrix, _SIZE_PX)
            wall = cv2.resize(rng.integers(30, 220, (3, 4, 3), np.uint8), _SIZE_PX)
            name = f"r{number:03d}_{frame:04d}.jpg"
            (output / name).write_bytes(cv2.imencode(".jpg", over(render.layer, wall))[1].tobytes())
            angles_deg = np.degrees(to_angles_rad(render.direction)).round(3)
            rows.append([name, f"r{number:03d}", *angles_deg.tolist()])
    with (output / LABELS).open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    click.echo(f"Next: python -m training train alexnet-lc-fd3 --data {output}")
