"""The model card's figures, on rendered people and on photographs that were not trained on.

python -m benchmarks.model_card --assets FOLDER --attributes fairface_label_train.csv
"""

import csv
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import click
import cv2
import numpy as np

from gazesdk import Camera, Estimator, Face, Gaze
from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.directions import head_rotations, separation_deg, to_directions
from training.assets.folder import assets_option
from training.assets.portraits import HOLD_OUT_EVERY, Portraits
from training.synthetic.canvas import over
from training.synthetic.moments import Moment, random_light, random_moment
from training.synthetic.people import Person
from training.synthetic.renderer import Renderer

_SIZE_PX = (640, 480)
_POSITION_MM = np.array([0, 0, 550.0])
# A spreadsheet turned two of FairFace's age groups into dates in a widespread copy.
_AGES = {"03-Sep": "3-9", "Oct-19": "10-19"}


def _largest(estimator: Estimator, picture: Pixels) -> Face | None:
    return next(iter(estimator.estimate(picture)), None)


def _gaze(estimator: Estimator, picture: Pixels) -> Gaze | None:
    face = _largest(estimator, picture)
    return face.gaze if face else None


def _frame(renderer: Renderer, person: Person, moment: Moment) -> tuple[Pixels, Floats]:
    """What a VGA webcam with the default field of view sees, and the true gaze."""
    width, height = (2 * side for side in _SIZE_PX)
    render = renderer.render(
        person, moment, Camera().intrinsics(width, height).matrix, (width, height)
    )
    picture = over(render.layer, np.full((height, width, 3), 128, np.uint8))
    return cv2.resize(picture, _SIZE_PX, interpolation=cv2.INTER_AREA), render.direction


def slopes(estimator: Estimator, renderer: Renderer, people: int) -> None:
    click.echo("\n| eye movements, head still | pitch slope | yaw slope |\n|---|---|---|")
    for reach_deg in (10, 25):
        rng, answers, truths = np.random.default_rng(reach_deg), [], []
        for _ in range(people):
            person, light, pairs = renderer.random_person(rng, held_out=True), random_light(rng), []
            rotation = head_rotations(np.radians(rng.normal(0, 5, 2)), 0)
            for angles_deg in rng.uniform(-reach_deg, reach_deg, (6, 2)):
                target_mm = _POSITION_MM + 600 * to_directions(np.radians(angles_deg))
                moment = Moment(rotation, _POSITION_MM, target_mm, light=light)
                if gaze := _gaze(estimator, _frame(renderer, person, moment)[0]):
                    pairs.append(((gaze.pitch_deg, gaze.yaw_deg), angles_deg))
            if pairs:
                pairs_deg = np.array(pairs)
                answer, truth = (pairs_deg - pairs_deg.mean(0)).swapaxes(0, 1)
                answers.extend(answer)
                truths.extend(truth)
        pitch, yaw = np.multiply(answers, truths).sum(0) / np.square(truths).sum(0)
        click.echo(f"| within {reach_deg} degrees of the lens | {pitch:.2f} | {yaw:.2f} |")


def conditions(estimator: Estimator, model: str, renderer: Renderer, people: int) -> None:
    narrow, wide = (Estimator(model, camera=Camera.from_fov(fov_deg)) for fov_deg in (45, 75))
    rng, rows = np.random.default_rng(0), defaultdict(list)
    for _ in range(people):
        moment = random_moment(rng)
        position_mm = _POSITION_MM + rng.uniform(-1, 1, 3) * (180, 80, 100)
        moment = replace(
            moment,
            position_mm=position_mm,
            target_mm=moment.target_mm - moment.position_mm + position_mm,
        )
        picture, truth = _frame(renderer, renderer.random_person(rng, held_out=True), moment)
        gaze = _gaze(estimator, picture)
        turned = separation_deg(moment.rotation[:, 2], position_mm) > 45
        gazes = {
            "as rendered (faces of about 140 px)": gaze,
            f"head turned {'more' if turned else 'less'} than 45 degrees": gaze,
            "blurred (sigma 2.5 px)": _gaze(estimator, cv2.GaussianBlur(picture, (0, 0), 2.5)),
            "shrunk to faces of about 28 px": _gaze(
                estimator, cv2.resize(picture, (128, 96), interpolation=cv2.INTER_AREA)
            ),
            "RGB passed as BGR": _gaze(estimator, picture[..., ::-1]),
            "60 degree lens taken for 45": _gaze(narrow, picture),
            "60 degree lens taken for 75": _gaze(wide, picture),
        }
        if moment.light.infrared:
            gazes["infrared light"] = gaze
        for name, seen in gazes.items():
            rows[name].append(
                (separation_deg(seen.direction, truth), seen.uncertainty_deg)
                if seen
                else (np.nan,) * 2
            )
    click.echo(
        "\n| rendered people | answered | error, degrees | stated uncertainty | truth within it |"
    )
    click.echo("|---|---|---|---|---|")
    for name, pairs in rows.items():
        errors, stated = np.array([pair for pair in pairs if np.isfinite(pair[0])]).T
        click.echo(
            f"| {name} | {len(errors) / len(pairs):.0%} | {errors.mean():.1f} "
            f"| {stated.mean():.1f} | {np.mean(errors <= stated):.0%} |"
        )


def groups(estimator: Estimator, portraits: Portraits, attributes: TextIO) -> None:
    by_photo = {Path(row["file"]).name: row for row in csv.DictReader(attributes)}
    rows = defaultdict(list)
    for index in range(0, len(portraits.names), HOLD_OUT_EVERY):
        photo, person = portraits.photo(index), by_photo[Path(portraits.names[index]).name]
        face, mirrored = _largest(estimator, photo), _gaze(estimator, photo[:, ::-1])
        gaze = face.gaze if face else None
        apart_deg = (
            separation_deg(gaze.direction, mirrored.direction * (-1, 1, 1))
            if gaze and mirrored
            else np.nan
        )
        person["age"] = _AGES.get(person["age"], person["age"])
        for key in (("", "all"), *((kind, person[kind]) for kind in ("age", "gender", "race"))):
            rows[key].append((face is not None, face is not None and gaze is None, apart_deg))
    click.echo("\n| group | photographs | found | gaze withheld | mirror, median degrees |")
    click.echo("|---|---|---|---|---|")
    for kind, name in sorted(rows, key=lambda key: (key[0], key[1].split("-")[0].zfill(2))):
        found, withheld, apart = np.array(rows[kind, name], float).T
        click.echo(
            f"| {f'age {name}' if kind == 'age' else name} | {len(found)} | {found.mean():.1%} "
            f"| {withheld.sum() / found.sum():.1%} | {np.nanmedian(apart):.2f} |"
        )


@click.command(help=__doc__)
@assets_option
@click.option("--attributes", type=click.File(encoding="utf-8-sig"), help="FairFace's labels.")
@click.option("--model", default="default")
@click.option("--people", type=click.IntRange(50), default=600)
def main(assets: Path, attributes: TextIO | None, model: str, people: int) -> None:
    estimator, renderer = Estimator(model), Renderer(assets)
    conditions(estimator, model, renderer, people)
    slopes(estimator, renderer, people // 10)
    if attributes:
        groups(estimator, renderer.skins.portraits, attributes)


if __name__ == "__main__":
    main()
