"""ICT-FaceKit's head, in our head frame and thinned for a software rasteriser."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gazesdk.arrays import Floats
from training.assets.folder import HEAD, require

IDENTITY_SHAPES = 100

_SKIN = range(11248)
_EYE_SOCKETS = range(13294, 14062)
_EYEBALLS = (range(23021, 23791), range(21451, 22221))  # image-left first
_LASHES = range(25351, 26719)
_TO_HEAD_FRAME = np.array([1, -1, -1], np.float32)
# Of the 68 landmarks: the pairs whose midpoints are our five.
_LANDMARK_PAIRS = np.array([(36, 39), (42, 45), (30, 30), (48, 48), (54, 54)])
_INNER_LIPS = ((60, 61, 67), (61, 62, 66), (61, 66, 67), (62, 63, 65), (62, 65, 66), (63, 64, 65))


class HeadMesh:
    """Vertices and blend shapes; `triangles` maps each part to indices into those vertices."""

    def __init__(self, assets: Path) -> None:
        source = dict(np.load(require(assets, HEAD)))
        landmarks = source["landmarks_68"]
        neutral_mm = source["neutral_mm"] * _TO_HEAD_FRAME
        neutral_mm -= neutral_mm[landmarks[_LANDMARK_PAIRS[:2]]].mean((0, 1))
        all_triangles = source["triangles"]

        def part(vertices: range, in_front_of_mm: float = np.inf) -> Floats:
            inside = (all_triangles >= vertices.start) & (all_triangles < vertices.stop)
            return all_triangles[(inside & (neutral_mm[all_triangles, 2] < in_front_of_mm)).all(1)]

        lips = landmarks[np.array(_INNER_LIPS)]
        skin = _thinned(np.concatenate([part(_SKIN), lips, lips[:, ::-1]]), neutral_mm)
        parts = {
            "skin": np.concatenate([skin, part(_EYE_SOCKETS, 7)]),
            "eyes": _merged(
                np.concatenate([part(ball, 11) for ball in _EYEBALLS]), neutral_mm, 1.5
            ),
            "lashes": part(_LASHES),
        }
        apexes = [ball.start + neutral_mm[ball, 2].argmin() for ball in _EYEBALLS]
        kept = np.unique(np.concatenate([*parts.values(), landmarks, apexes], axis=None))
        self.triangles = {name: kept.searchsorted(part) for name, part in parts.items()}
        self.landmarks_68 = kept.searchsorted(landmarks)
        self.cornea_apexes = kept.searchsorted(apexes)
        self.neutral_mm = neutral_mm[kept]
        self.normals = _normals(neutral_mm, part(_SKIN))[kept]

        def shapes_mm(name: str) -> Floats:
            return (source[name][:, kept] * (_TO_HEAD_FRAME / 100)).astype(np.float32)

        self._identity_mm = shapes_mm("identity_10um").reshape(IDENTITY_SHAPES, -1)
        names = source["expression_names"]
        self._expression_mm = dict(zip(names, shapes_mm("expression_10um"), strict=True))
        is_lash = kept >= _LASHES.start
        lids_mm = self.neutral_mm[np.unique(self.triangles["skin"])]
        lids_mm = lids_mm[_eye_distance_mm(lids_mm) < 22]
        self.lash_reach_mm = np.zeros(len(kept), np.float32)
        reach_mm = np.linalg.norm(self.neutral_mm[is_lash, None] - lids_mm, axis=2)
        self.lash_reach_mm[is_lash] = reach_mm.min(1)

    def shape_mm(self, identity: Floats) -> Floats:
        """One person's vertices at rest."""
        return self.neutral_mm + (identity.astype(np.float32) @ self._identity_mm).reshape(-1, 3)

    def express(self, shape_mm: Floats, weights: Mapping[str, float]) -> Floats:
        vertices_mm = shape_mm.copy()
        for name, weight in weights.items():
            if weight:
                vertices_mm += np.float32(weight) * self._expression_mm[name]
        return vertices_mm

    def landmarks_mm(self, vertices_mm: Floats) -> Floats:
        return vertices_mm[self.landmarks_68[_LANDMARK_PAIRS]].mean(1)

    def lids_mm(self, vertices_mm: Floats) -> Floats:
        """Four points along each lid, left to right: (2 eyes, upper and lower, 4, 3)."""
        lids = np.array([[0, 1, 2, 3], [0, 5, 4, 3]])
        return vertices_mm[self.landmarks_68[np.stack([36 + lids, 42 + lids])]]


def _eye_distance_mm(points_mm: Floats) -> Floats:
    return np.linalg.norm(np.c_[np.abs(points_mm[:, 0]) - 31.5, points_mm[:, 1:]], axis=1)


def _thinned(triangles: Floats, vertices_mm: Floats) -> Floats:
    """Merge vertices in cells that grow with the distance from the eyes."""
    distance_mm = _eye_distance_mm(vertices_mm)
    cells_mm = np.select([distance_mm < 18, distance_mm < 30, distance_mm < 90], [0.5, 2.5, 4], 9)
    return _merged(triangles, vertices_mm, cells_mm[:, None])


def _merged(triangles: Floats, vertices_mm: Floats, cells_mm: Floats | float) -> Floats:
    used = np.unique(triangles)
    cells = np.c_[np.rint(vertices_mm / cells_mm), np.broadcast_to(cells_mm, (len(vertices_mm), 1))]
    _, first, cell = np.unique(cells[used], axis=0, return_index=True, return_inverse=True)
    merged = used[first][cell.ravel()][used.searchsorted(triangles)]
    return merged[(merged != np.roll(merged, 1, 1)).all(1)]


def _normals(vertices_mm: Floats, triangles: Floats) -> Floats:
    corners = vertices_mm[triangles]
    normals = np.zeros_like(vertices_mm)
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    np.add.at(normals, triangles, faces[:, None])
    normals[~normals.any(1)] = (0, 0, -1)
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)
