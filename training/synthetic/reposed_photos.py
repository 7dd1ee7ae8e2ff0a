"""Real photographs, turned in 3D on their MediaPipe meshes. Their gaze turns with them."""

from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np
from scipy.spatial import Delaunay

from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.directions import (
    head_angles_rad,
    head_rotations,
    to_angles_rad,
    to_directions,
)
from training.assets.portraits import LANDMARK_PAIRS, Portraits
from training.synthetic.canvas import shared_canvas, to_clip
from training.synthetic.face_set import SHARD_FACES, SIDE_PX, EyeState, Sample, framing
from training.synthetic.lowered_eyes import lower_eyes
from training.synthetic.rendered_faces import on_scene

LABEL = np.dtype([("portrait", "i4"), ("direction", "f4", 3), ("eye_state", "u1")])

_DISTANCE_MM = 1200
_POSITION_MM = np.array([0, 0, _DISTANCE_MM], float)
_TURN_SPREAD_DEG = (15, 19)
_WIDEST_POSE_DEG = (42, 55)
_UNTURNED_SHARE = 0.12
_LOWERED_DEG = (2, 24)
_SURFACE_POINTS = 468  # the rest are irises
_OVAL = (10, 297, 284, 389, 454, 361, 397, 379, 400, 152, 176, 150, 172, 132, 234, 162, 54, 67)
# Rings around the face carry hair, ears and neck: how much wider, and how much further back.
_RINGS = ((1.2, 25), (1.7, 45))


class Reposer:
    def __init__(self, assets: Path) -> None:
        self.portraits = portraits = Portraits(assets)
        self._canvas = shared_canvas()
        some = portraits.training[:500].tolist()
        frontal_mm = np.array([self._points_mm(i) @ portraits.rotations[i] for i in some]).mean(0)
        triangles = Delaunay(frontal_mm[:, :2]).simplices.astype(np.int32)
        gl = self._canvas.gl
        self._vertices = gl.buffer(reserve=len(frontal_mm) * 5 * 4)
        self._surface = gl.vertex_array(
            self._canvas.program("photo"),
            [(self._vertices, "3f 2f", "position_mm", "coordinate")],
            gl.buffer(triangles),
        )

    def turned(self, index: int, photo: Pixels, turn: Floats) -> tuple[Pixels, Floats, Floats]:
        """The layer, the camera's matrix and the landmarks, after the rotation `turn`."""
        portraits, points_mm = self.portraits, self._points_mm(index)
        points_px = points_mm[:, :2] * portraits.px_per_mm[index] + self._origin_px(index)[:2]
        coordinates = (points_px + 0.5) / photo.shape[1::-1]
        self._vertices.write(np.c_[points_mm, coordinates].astype(np.float32))
        matrix = framing(turn @ portraits.rotations[index], _DISTANCE_MM)
        self._canvas.begin((SIDE_PX, SIDE_PX))
        self._canvas.use_texture(photo)
        uniforms = {"to_clip": to_clip(matrix, (SIDE_PX, SIDE_PX), turn, _POSITION_MM)}
        self._canvas.draw(self._surface, uniforms, solid=False)
        seen = (points_mm[LANDMARK_PAIRS].mean(1) @ turn.T + _POSITION_MM) @ matrix.T
        return self._canvas.finish(), matrix, seen[:, :2] / seen[:, 2:]

    def _origin_px(self, index: int) -> Floats:
        return self.portraits.meshes_px[index, LANDMARK_PAIRS[:2]].mean((0, 1))

    def _points_mm(self, index: int) -> Floats:
        mesh_px = self.portraits.meshes_px[index, :_SURFACE_POINTS]
        points_mm = (mesh_px - self._origin_px(index)) / self.portraits.px_per_mm[index]
        oval_mm = points_mm[list(_OVAL)]
        centre_mm = oval_mm.mean(0)
        rings_mm = [
            centre_mm + (oval_mm - centre_mm) * wider + (0, 0, back) for wider, back in _RINGS
        ]
        return np.concatenate([points_mm, *rings_mm])


def reposed_photos(
    assets: Path, labels: Floats, lowered_share: float, shard: int
) -> Iterator[Sample]:
    """Faces for the rows of `labels` in order, starting over when they run out.

    In `lowered_share` of those that do not look down already, the eyes are lowered first.
    """
    reposer, rng = _reposer(assets), np.random.default_rng(shard)
    for row in count(shard * SHARD_FACES):
        index, direction, state = labels[row % len(labels)]
        portraits = reposer.portraits
        photo, rotation = portraits.photo(index), portraits.rotations[index]
        if (
            lowered_share
            and direction[1] <= 0
            and state == EyeState.open
            and rng.random() < lowered_share
        ):
            face = portraits.meshes_px[index], portraits.px_per_mm[index]
            wanted_rad = np.radians(rng.uniform(*_LOWERED_DEG))
            photo, lowered_rad = lower_eyes(photo, *face, wanted_rad, rng)
            direction = to_directions(to_angles_rad(direction) - (lowered_rad, 0))
        turn = _random_turn(rotation, rng)
        layer, matrix, landmarks_px = reposer.turned(index, photo, turn)
        pose = turn @ rotation, _POSITION_MM, turn @ direction
        yield on_scene(layer, assets, rng), (matrix, landmarks_px, *pose, state, index)


def _random_turn(rotation: Floats, rng: np.random.Generator) -> Floats:
    """A turn that shows little of what the photograph hides."""
    before_deg = np.degrees(head_angles_rad(rotation))
    while rng.random() > _UNTURNED_SHARE:
        turn_deg = rng.normal(0, _TURN_SPREAD_DEG)
        uncovered_deg = min(abs(before_deg[1]), -np.sign(before_deg[1]) * turn_deg[1])
        if (np.abs(before_deg + turn_deg) < _WIDEST_POSE_DEG).all() and uncovered_deg < 22:
            return head_rotations(np.radians(turn_deg), np.radians(rng.normal(0, 4)))
    return np.eye(3)


_reposer = cache(Reposer)
