"""Skins: near-frontal photographs, their eyes painted out, mapped onto the head's front."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.directions import head_angles_rad
from training.assets.portraits import IRIS_CENTRES, LOWER_LIDS, UPPER_LIDS, Portraits
from training.synthetic.head_mesh import HeadMesh

AVERAGE_OPENING = 0.31

_FLAT_SIDE_PX = 448
# Of the head's 68 landmarks, and the same places on MediaPipe's mesh.
_CONTROLS = {
    0: 127,
    2: 93,
    4: 58,
    6: 150,
    8: 152,
    10: 379,
    12: 288,
    14: 323,
    16: 356,
    17: 70,
    18: 63,
    19: 105,
    20: 66,
    21: 107,
    22: 336,
    23: 296,
    24: 334,
    25: 293,
    26: 300,
    27: 168,
    30: 4,
    31: 98,
    33: 2,
    35: 327,
    48: 61,
    50: 37,
    52: 267,
    54: 291,
    56: 314,
    58: 84,
}
_LID_FRACTIONS = np.linspace(0, 1, 9)
_LIDS = np.array([UPPER_LIDS, LOWER_LIDS]).swapaxes(0, 1)
# The jaw line is pulled inwards, so that the photograph's background stays off the cheeks.
_JAW_POINTS, _JAW_INSET = 9, 0.94


class Skin(NamedTuple):
    texture: Pixels
    controls_px: Floats  # where the control points lie in the texture
    tone_bgr: Floats  # colours are 0 to 1
    hair_bgr: Floats
    sclera_bgr: Floats
    iris_bgr: Floats
    opening: float  # the gap between the lids, over the eye's width


class Skins:
    """Makes skins from portraits, and maps any of them onto the mesh."""

    def __init__(self, assets: Path, mesh: HeadMesh) -> None:
        self._assets, self._mesh = assets, mesh
        lids_mm = mesh.lids_mm(mesh.neutral_mm)[..., :2]
        curves_mm = np.array([[_cubic_lid(lid) for lid in eye] for eye in lids_mm])
        face_mm = mesh.neutral_mm[mesh.landmarks_68[list(_CONTROLS)], :2]
        self.controls_mm = _controls(face_mm, curves_mm)
        # A thin-plate spline is linear in its targets, so one matrix serves every photograph.
        spline = RBFInterpolator(self.controls_mm, np.eye(len(self.controls_mm)), smoothing=0.5)
        self._weights = spline(mesh.neutral_mm[:, :2]).astype(np.float32)

    @cached_property
    def portraits(self) -> Portraits:
        return Portraits(self._assets)

    def usable(self, indices: Floats) -> Floats:
        """Those of the portraits that are near-frontal, with open eyes."""
        angles_deg = np.degrees(head_angles_rad(self.portraits.rotations[indices]))
        frontal = (np.abs(angles_deg) < (18, 14)).all(1)
        return indices[frontal & (self.portraits.eye_openings[indices] > 0.19)]

    def coordinates(self, skin: Skin) -> Floats:
        """Texture coordinates of the mesh's vertices."""
        size_px = skin.texture.shape[1::-1]
        return self._weights @ ((skin.controls_px + 0.5) / size_px).astype(np.float32)

    def from_portrait(self, index: int) -> Skin:
        photo, mesh_px = self.portraits.photo(index), self.portraits.meshes_px[index, :, :2]
        eyes = np.zeros(photo.shape[:2], np.uint8)
        outlines_px = [np.r_[upper, lower[::-1]] for upper, lower in mesh_px[_LIDS]]
        cv2.fillPoly(eyes, list(np.rint(outlines_px).astype(np.int32)), 255)
        inside = photo[eyes > 0] if eyes.any() else photo[0]
        by_brightness = inside[inside.sum(1).argsort()]
        tone = np.median(_around(photo, mesh_px[[50, 280, 151, 195, 205, 425]]), 0)
        face_px = mesh_px[list(_CONTROLS.values())]
        face_px[:_JAW_POINTS] += (1 - _JAW_INSET) * (mesh_px[4] - face_px[:_JAW_POINTS])
        curves_px = np.array([[_resampled_lid(lid) for lid in eye] for eye in mesh_px[_LIDS]])
        return Skin(
            texture=cv2.inpaint(photo, eyes, 1, cv2.INPAINT_NS),
            controls_px=_controls(face_px, curves_px),
            tone_bgr=tone / 255,
            hair_bgr=np.percentile(_around(photo, mesh_px[[105, 334, 66, 296]]), 15, 0) / 255,
            sclera_bgr=by_brightness[int(0.85 * len(inside)) :].mean(0) / 255,
            iris_bgr=_around(photo, mesh_px[list(IRIS_CENTRES)], 3).mean(0) / 255,
            opening=float(self.portraits.eye_openings[index]),
        )

    def drawn(self) -> Skin:
        """A plain skin with brows, lips and nostrils, which needs no photographs."""
        tone_bgr, hair_bgr = np.array([0.45, 0.55, 0.72]), np.array([0.12, 0.14, 0.18])
        points_px = _flat_px(self._mesh.neutral_mm[self._mesh.landmarks_68, :2]).astype(np.int32)
        texture = np.full((_FLAT_SIDE_PX, _FLAT_SIDE_PX, 3), 255 * tone_bgr, np.uint8)
        lines = [points_px[17:22], points_px[22:27]]
        cv2.polylines(texture, lines, False, (255 * hair_bgr).tolist(), 11)
        cv2.fillPoly(texture, [points_px[48:60]], (255 * tone_bgr * (0.75, 0.65, 0.85)).tolist())
        creases = [
            points_px[36:40],
            points_px[42:46],
            points_px[60:65],
            points_px[31:33],
            points_px[34:36],
        ]
        cv2.polylines(texture, creases, False, (110 * tone_bgr).tolist(), 5)
        eyes_bgr = np.full(3, 0.7), np.array([0.12, 0.17, 0.24])
        soft = cv2.GaussianBlur(texture, (0, 0), 2.5)
        return Skin(
            soft, _flat_px(self.controls_mm), tone_bgr, hair_bgr, *eyes_bgr, AVERAGE_OPENING
        )

    def averaged(self, indices: Floats) -> Skin:
        """The mean of many portraits' skins, which is nobody's face."""
        skins = [self.from_portrait(index) for index in indices]
        controls_px, side_px = _flat_px(self.controls_mm), _FLAT_SIDE_PX
        grid_px = np.mgrid[:side_px, :side_px][::-1].reshape(2, -1).T
        weights = RBFInterpolator(controls_px, np.eye(len(controls_px)))(grid_px).astype(np.float32)
        total = np.zeros((side_px, side_px, 3))
        for skin in skins:
            x, y = (weights @ skin.controls_px.astype(np.float32)).T.reshape(2, side_px, side_px)
            total += cv2.remap(skin.texture, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        means = [np.mean(values, 0) for values in list(zip(*skins, strict=True))[2:]]
        return Skin((total / len(skins)).astype(np.uint8), controls_px, *means)


def _flat_px(points_mm: Floats) -> Floats:
    """Where points of the head lie in a texture that shows it face-on."""
    return (points_mm / 200 + np.array([0.5, 0.38])) * _FLAT_SIDE_PX


def _controls(face: Floats, lid_curves: Floats) -> Floats:
    """The lower lids' ends are the upper lids' too, so they are left out."""
    return np.r_[face, lid_curves[:, 0].reshape(-1, 2), lid_curves[:, 1, 1:-1].reshape(-1, 2)]


def _cubic_lid(points: Floats) -> Floats:
    x = points[0, 0] + _LID_FRACTIONS * (points[-1, 0] - points[0, 0])
    return np.c_[x, np.polyval(np.polyfit(points[:, 0], points[:, 1], 3), x)]


def _resampled_lid(points: Floats) -> Floats:
    """A lid's points at even steps along the line between the eye's corners."""
    axis = points[-1] - points[0]
    along = np.maximum.accumulate((points - points[0]) @ axis / (axis @ axis))
    return np.stack([np.interp(_LID_FRACTIONS, along, values) for values in points.T], 1)


def _around(photo: Pixels, points_px: Floats, radius_px: int = 4) -> Pixels:
    side = (2 * radius_px + 1,) * 2
    patches = [cv2.getRectSubPix(photo, side, point) for point in points_px.tolist()]
    return np.reshape(patches, (-1, 3))
