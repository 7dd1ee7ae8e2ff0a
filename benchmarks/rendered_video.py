"""Webcam frames of rendered people whom no network was trained on."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.camera import Camera
from gazesdk.geometry.directions import head_rotations, to_angles_rad
from training.assets.scenes import load_scenes
from training.synthetic.canvas import over
from training.synthetic.moments import Moment
from training.synthetic.people import Person
from training.synthetic.renderer import Renderer

SIZE_PX = (960, 540)
NOISE_LEVELS = 4.0
# People turn their head by about this share of a look across a screen.
_HEAD_SHARE = 0.3


class Studio:
    """A camera with the default field of view and a noisy sensor."""

    def __init__(self, assets: Path, seed: int = 0) -> None:
        self.rng = np.random.default_rng(seed)
        self._renderer, self._scenes = Renderer(assets), load_scenes(assets)
        self._noise = (
            self.rng.normal(0, NOISE_LEVELS, 6 * np.prod(SIZE_PX)).round().astype(np.int16)
        )
        self.change_room()

    def change_room(self) -> None:
        scene = cv2.resize(self._scenes[self.rng.integers(len(self._scenes))], SIZE_PX)
        self.room = cv2.cvtColor(scene, cv2.COLOR_GRAY2BGR)

    def person(self, most_offset_deg: float = 0) -> Person:
        """Their eyes' offset is drawn evenly from a disc of this radius."""
        radius_deg, turn_rad = (
            most_offset_deg * self.rng.random() ** 0.5,
            self.rng.uniform(0, 2 * np.pi),
        )
        offset_deg = radius_deg * np.cos(turn_rad), radius_deg * np.sin(turn_rad)
        person = self._renderer.random_person(self.rng, held_out=True)
        return replace(person, eye_offset_deg=offset_deg)

    def glance(self, position_mm: Floats, target_mm: Floats) -> Moment:
        """A look at the target, with a head that follows it a little and is never quite still."""
        head_rad = _HEAD_SHARE * to_angles_rad(target_mm - position_mm)
        wobble_rad = np.radians(self.rng.normal(0, 1, 3))
        rotation = head_rotations(head_rad + wobble_rad[:2], wobble_rad[2])
        return Moment(rotation, position_mm + self.rng.normal(0, 3, 3), target_mm)

    def render(self, *people: tuple[Person, Moment]) -> tuple[Pixels, list[Floats]]:
        """A clean picture, with later people in front, and each one's landmarks in pixels."""
        double_px = 2 * SIZE_PX[0], 2 * SIZE_PX[1]
        matrix = Camera().intrinsics(*double_px).matrix
        picture, landmarks_px = self.room, []
        for person, moment in people:
            render = self._renderer.render(person, moment, matrix, double_px)
            picture = over(cv2.resize(render.layer, SIZE_PX, interpolation=cv2.INTER_AREA), picture)
            landmarks_px.append(render.landmarks_px / 2)
        return picture, landmarks_px

    def film(self, picture: Pixels) -> Pixels:
        """The picture with fresh sensor noise."""
        noise = self._noise[self.rng.integers(picture.size) :][: picture.size]
        return cv2.add(picture, noise.reshape(picture.shape), dtype=cv2.CV_8U)
