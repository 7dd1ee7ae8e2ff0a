"""Draws a person at a moment, and says exactly where they look."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import moderngl
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.directions import to_angles_rad, to_directions, unit
from training.synthetic.canvas import shared_canvas, to_clip
from training.synthetic.head_mesh import HeadMesh
from training.synthetic.moments import Moment
from training.synthetic.people import Person, random_person
from training.synthetic.skins import Skins

# From the cornea's apex to the eyeball's centre of rotation: outwards, down, back.
_APEX_TO_CENTRE_MM = np.array([-0.7, 0, 13.5])
_OUTWARDS = np.array([[-1, 1, 1], [1, 1, 1]])
# The eye movements at which ICT-FaceKit's lid shapes are fully on.
_FULL_DOWN_DEG, _FULL_UP_DEG, _FULL_ASIDE_DEG = 33, 19, 45
_GLASSES_QUADS = (
    ((-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)),
    ((-1, -1, 0), (-1, -1, 1), (-1, 0, 1), (-1, 0, 0)),
    ((1, -1, 0), (1, -1, 1), (1, 0, 1), (1, 0, 0)),
)


class Render(NamedTuple):
    layer: Pixels  # BGRA, to be laid on a background with `canvas.over`
    landmarks_px: Floats
    direction: Floats  # of the gaze, from between the eyes
    lid_gap_mm: float


class Renderer:
    def __init__(self, assets: Path) -> None:
        self.mesh = mesh = HeadMesh(assets)
        self.skins = Skins(assets, mesh)
        self._canvas = shared_canvas()
        self._person: Person | None = None
        self._positions = self._buffer(mesh.neutral_mm)
        self._coordinates = self._buffer(mesh.neutral_mm[:, :2])
        positions = (self._positions, "3f", "position_mm")
        lash_thickness = np.where(mesh.neutral_mm[:, 1] < 0.5, 1, 0.4)
        lashes = self._buffer(np.c_[mesh.lash_reach_mm, lash_thickness])
        attributes: dict[str, list[Any]] = {
            "skin": [
                (self._buffer(mesh.normals), "3f", "normal"),
                (self._coordinates, "2f", "coordinate"),
            ],
            "eyes": [],
            "lashes": [(lashes, "1f 1f", "reach_mm", "thickness")],
        }
        gl, program = self._canvas.gl, self._canvas.program
        self._parts = {
            name: gl.vertex_array(
                program(name), [positions, *others], self._buffer(mesh.triangles[name], np.int32)
            )
            for name, others in attributes.items()
        }
        quads = self._buffer(np.array(_GLASSES_QUADS)[:, [0, 1, 2, 0, 2, 3]])
        self._glasses = gl.vertex_array(program("glasses"), [(quads, "3f", "corner")])

    def random_person(self, rng: np.random.Generator, held_out: bool = False) -> Person:
        """Held-out people wear the skins of photographs that no network is trained on."""
        return random_person(self.skins.from_portrait(rng.choice(self._skin_photos[held_out])), rng)

    def render(
        self, person: Person, moment: Moment, matrix: Floats, size_px: tuple[int, int]
    ) -> Render:
        """What a pinhole camera with this `matrix` sees. `size_px` is (width, height)."""
        if person is not self._person:
            self._dress(person)
        to_head = moment.rotation.T
        target_mm = to_head @ (moment.target_mm - moment.position_mm)
        eyes_rad = to_angles_rad(target_mm - self._eye_centres_mm)
        eyes_rad += np.radians(person.eye_offset_deg)
        vertices_mm = self.mesh.express(self._shape_mm, _shapes(person, moment, eyes_rad.mean(0)))
        eyes_rad[:, 1] += np.radians([person.outward_deg, -person.outward_deg])
        self._positions.write(vertices_mm)

        lids_mm = self.mesh.lids_mm(vertices_mm)
        lid_x_mm = lids_mm[..., 0] - self._eye_centres_mm[:, :1, None]
        cubics = np.linalg.solve(lid_x_mm[..., None] ** np.arange(3, -1, -1), lids_mm[..., 1:2])
        uniforms = {
            **vars(person),
            **vars(moment.light),
            "to_clip": to_clip(matrix, size_px, moment.rotation, moment.position_mm),
            "lens_mm": to_head @ -moment.position_mm,
            "towards_light": to_head @ moment.light.towards,
            "tone_bgr": person.skin.tone_bgr,
            "centres_mm": self._eye_centres_mm,
            "axes": to_directions(eyes_rad),
            "upper_lids": cubics[:, 0],
            "lower_lids": cubics[:, 1],
        }
        if moment.light.infrared:
            uniforms["iris_bgr"] = np.multiply(person.sclera_bgr, 0.6)
        self._canvas.begin(size_px)
        self._canvas.use_texture(person.skin.texture)
        for name, part in self._parts.items():
            self._canvas.draw(part, uniforms, solid=name != "lashes")
        if person.glasses:
            uniforms |= vars(person.glasses)
            uniforms["bridge_mm"] = (0, person.glasses.drop_mm, -21)
            uniforms["lens_x_mm"] = person.glasses.half_size_mm[0] + 8
            self._canvas.draw(self._glasses, uniforms, solid=False)
        layer = self._canvas.finish()
        if moment.light.infrared:
            layer = layer[..., [2, 2, 2, 3]]

        seen = (self.mesh.landmarks_mm(vertices_mm) @ to_head + moment.position_mm) @ matrix.T
        return Render(
            layer=np.ascontiguousarray(layer),
            landmarks_px=seen[:, :2] / seen[:, 2:],
            direction=unit(moment.target_mm - moment.position_mm),
            lid_gap_mm=float((lids_mm[:, 1, 1:3, 1] - lids_mm[:, 0, 1:3, 1]).mean()),
        )

    @cached_property
    def _skin_photos(self) -> tuple[Floats, Floats]:
        portraits = self.skins.portraits
        return self.skins.usable(portraits.training), self.skins.usable(portraits.held_out)

    def _dress(self, person: Person) -> None:
        self._person = person
        self._shape_mm = self.mesh.shape_mm(person.identity)
        self._shape_mm -= self.mesh.landmarks_mm(self._shape_mm)[:2].mean(0)
        shift_mm = _APEX_TO_CENTRE_MM + np.append(person.eyeball_shift_mm, 0)
        self._eye_centres_mm = self._shape_mm[self.mesh.cornea_apexes] + _OUTWARDS * shift_mm
        self._coordinates.write(self.skins.coordinates(person.skin))

    def _buffer(self, values: Floats, dtype: type = np.float32) -> moderngl.Buffer:
        return self._canvas.gl.buffer(np.ascontiguousarray(values, dtype))


def _shapes(person: Person, moment: Moment, eyes_rad: Floats) -> dict[str, float]:
    """Blend shape weights: the expression, and lids that follow the eyes."""
    pitch_deg, yaw_deg = np.degrees(eyes_rad)
    both = dict(moment.expression)
    both["eyeLookDown"] = max(-pitch_deg, 0) / _FULL_DOWN_DEG * person.lid_gain
    both["eyeLookUp"] = max(pitch_deg, 0) / _FULL_UP_DEG * person.lid_gain
    both["eyeSquint"] = both.get("eyeSquint", 0) + person.lower_lid_rise
    # The weight of `eyeBlink` at which the lids meet, given what else has moved them.
    shut = 1.05 - 0.56 * both["eyeLookDown"] + 0.22 * both["eyeLookUp"] - 0.15 * both["eyeSquint"]
    drop = min(both.get("eyeBlink", 0) + person.upper_lid_drop, shut)
    both["eyeBlink"] = drop + moment.blink * (shut - drop)
    weights = {f"{name}_{side}": weight for name, weight in both.items() for side in "LR"}
    # The model's left is image right.
    aside = ("eyeLookIn_L", "eyeLookOut_R") if yaw_deg > 0 else ("eyeLookOut_L", "eyeLookIn_R")
    return weights | dict.fromkeys(aside, abs(yaw_deg) / _FULL_ASIDE_DEG)
