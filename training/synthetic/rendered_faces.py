"""The rendered training set: random people at random moments, on random scenes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from gazesdk.arrays import Pixels
from training.assets.folder import HELD_OUT_RENDERS, RENDERS
from training.assets.scenes import load_scenes
from training.synthetic.canvas import over
from training.synthetic.face_set import SHARD_FACES, SIDE_PX, EyeState, Sample, framing, write_faces
from training.synthetic.moments import random_moment
from training.synthetic.people import random_glasses
from training.synthetic.renderer import Renderer

TRAINING_FACES = 100_000

_HELD_OUT_FACES = 3000
_MOMENTS_PER_PERSON = 4
_SUNGLASSES_SHARE, _BLINK_SHARE = 0.025, 0.04
_SHUT_GAP_MM = 1.2


def render_sets(assets: Path, faces: int, workers: int) -> None:
    """Write the training set and a smaller one of held-out people into the assets folder."""
    held_out = partial(rendered_faces, assets, True)
    write_faces(assets / HELD_OUT_RENDERS, min(faces, _HELD_OUT_FACES), held_out, workers)
    write_faces(assets / RENDERS, faces, partial(rendered_faces, assets, False), workers)


def rendered_faces(assets: Path, held_out: bool, shard: int) -> Iterator[Sample]:
    renderer, rng = _renderer(assets), np.random.default_rng([shard, held_out])
    for person_number in count(shard * SHARD_FACES):
        person = renderer.random_person(rng, held_out)
        if hidden := rng.random() < _SUNGLASSES_SHARE:
            person = replace(person, glasses=random_glasses(rng, dark=True))
        for _ in range(_MOMENTS_PER_PERSON):
            moment = random_moment(rng)
            if rng.random() < _BLINK_SHARE:
                moment = replace(moment, blink=rng.uniform(0.92, 1.03))
            matrix = framing(moment.rotation, moment.position_mm[2])
            render = renderer.render(person, moment, matrix, (SIDE_PX, SIDE_PX))
            state = EyeState.closed if render.lid_gap_mm < _SHUT_GAP_MM else EyeState.open
            pose = moment.rotation, moment.position_mm, render.direction
            yield (
                on_scene(render.layer, assets, rng),
                (
                    matrix,
                    render.landmarks_px,
                    *pose,
                    EyeState.hidden if hidden else state,
                    person_number,
                ),
            )


def on_scene(layer: Pixels, assets: Path, rng: np.random.Generator) -> Pixels:
    """A layer as a grey picture, in front of a random part of a random scene."""
    scenes = _scenes(assets)
    scene = scenes[rng.integers(len(scenes))]
    side_px = int(min(scene.shape[:2]) * rng.uniform(0.25, 1))
    top, left = (rng.integers(extent - side_px + 1) for extent in scene.shape[:2])
    behind = cv2.resize(scene[top : top + side_px, left : left + side_px], layer.shape[1::-1])
    behind = cv2.cvtColor(behind, cv2.COLOR_GRAY2BGR)
    return cv2.cvtColor(over(layer, behind), cv2.COLOR_BGR2GRAY)


_renderer = cache(Renderer)
_scenes = cache(load_scenes)
