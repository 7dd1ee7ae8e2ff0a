"""A picture of where people looked, and for how long."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.attention.planes import Plane
from gazesdk.attention.scene import Scene
from gazesdk.attention.zones import Cone, Lens
from gazesdk.clock import MEMORY_S, checked_time_s
from gazesdk.geometry.directions import to_angles_rad, view_rotations
from gazesdk.results import Face, Gaze

_CELLS = 240  # along the longer side
_PX_PER_CELL = 4
_BLUR_CELLS = 4.0
_COPLANAR_MM = 100
_FONT, _WHITE, _GREY = cv2.FONT_HERSHEY_SIMPLEX, (255, 255, 255), (110, 110, 110)


class _Surface:
    """Millimetres on a plane, around some rectangles that lie in it."""

    def __init__(self, plane: Plane, around: list[Plane], border: float) -> None:
        self._plane = plane
        corners_mm = plane.local_mm(np.concatenate([other.outline_mm() for other in around]))[:, :2]
        border_mm = border * np.ptp(corners_mm, axis=0).max()
        self.low, self.high = corners_mm.min(0) - border_mm, corners_mm.max(0) + border_mm

    def locate(self, gaze: Gaze) -> tuple[float, float] | None:
        point = self._plane.point(gaze)
        return None if point is None else (point.x_mm, point.y_mm)

    def outline(self, shape: Plane | Cone | Lens) -> Floats | None:
        if not isinstance(shape, Plane) or not _coplanar(self._plane, shape):
            return None
        return self._plane.local_mm(shape.outline_mm())[:, :2]


class _Directions:
    """Degrees to the right and down in the room, as the person sees it."""

    low, high = np.array([-90.0, -50.0]), np.array([90.0, 50.0])

    def __init__(self, scene: Scene) -> None:
        self._pose = scene.pose
        self.origins_mm = np.zeros(4)  # their sum, and their count

    def locate(self, gaze: Gaze) -> tuple[float, float] | None:
        self.origins_mm[:3] += gaze.origin_mm
        self.origins_mm[3] += 1
        x_deg, y_deg = self._chart_deg(gaze.direction).tolist()
        return x_deg, y_deg

    def outline(self, shape: Plane | Cone | Lens) -> Floats | None:
        """Things at a place are drawn as they look from the eyes' mean position."""
        if not (isinstance(shape, Cone) or self.origins_mm[3]):
            return None
        eyes_mm = self.origins_mm[:3] / max(self.origins_mm[3], 1)
        if isinstance(shape, Plane):
            corners_mm = shape.outline_mm()
            edges_mm = np.linspace(corners_mm, np.roll(corners_mm, -1, 0), 12, axis=1)
            return self._chart_deg(edges_mm.reshape(-1, 3) - eyes_mm)
        axis = np.array(shape.axis) if isinstance(shape, Cone) else -eyes_mm
        view = view_rotations(axis, np.eye(3)[np.abs(axis).argmin()])
        around, radius = np.linspace(0, 2 * np.pi, 64), math.radians(shape.radius_deg)
        rim = np.c_[np.cos(around), np.sin(around)] @ view[:2] * math.sin(radius)
        return self._chart_deg(rim + view[2] * math.cos(radius))

    def _chart_deg(self, directions: Floats) -> Floats:
        angles_rad = to_angles_rad(self._pose.direction_to_room(directions))
        return np.degrees(angles_rad[..., ::-1]) * (1, -1)


class HeatMap:
    """Seconds of gaze on the scene's screen, or on the wall that all its rectangles lie in.

    Any other scene gets a map of directions, 180 by 100 degrees. `seconds` is the grid itself,
    and `elsewhere_s` the gaze that fell beside it.
    """

    def __init__(self, scene: Scene | None = None) -> None:
        self._scene = scene or Scene()
        self._chart = _chart_for(self._scene)
        extent = self._chart.high - self._chart.low
        self._cell = float(extent.max()) / _CELLS
        self.seconds = np.zeros(np.ceil(extent[::-1] / self._cell - 1e-6).astype(int).clip(1))
        self.elsewhere_s = 0.0
        self._time_s = math.inf

    def update(self, faces: Iterable[Face], time_s: float) -> None:
        time_s = checked_time_s(time_s)
        step_s, self._time_s = time_s - self._time_s, time_s
        if not 0 < step_s <= MEMORY_S:
            return
        (left, top), (rows, columns) = self._chart.low.tolist(), self.seconds.shape
        for gaze in filter(None, (face.gaze for face in faces)):
            x, y = self._chart.locate(gaze) or (math.inf, math.inf)
            row, column = (y - top) / self._cell, (x - left) / self._cell
            if 0 <= row < rows and 0 <= column < columns:
                self.seconds[int(row), int(column)] += step_s
            else:
                self.elsewhere_s += step_s

    def picture(self) -> Pixels:
        """BGR, with the zones outlined and the totals underneath."""
        heat = cv2.GaussianBlur(self.seconds, (0, 0), _BLUR_CELLS)
        heat = cv2.resize(heat, None, fx=_PX_PER_CELL, fy=_PX_PER_CELL)
        levels = (255 * np.sqrt(heat / max(heat.max(), 1e-12))).astype(np.uint8)
        picture = cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)
        for zone in self._scene.zones:
            if (outline := self._chart.outline(zone.shape)) is None:
                continue
            outline_px = ((outline - self._chart.low) / self._cell * _PX_PER_CELL).clip(-1e4, 1e4)
            cv2.polylines(picture, [outline_px.astype(np.int32)], True, _GREY, 2, cv2.LINE_AA)
            top_px = outline_px[:, 0].mean(), max(outline_px[:, 1].min(), 0) + 24
            _write(picture, zone.name, *top_px)
        picture = cv2.copyMakeBorder(picture, 0, 36, 0, 0, cv2.BORDER_CONSTANT, value=(40, 40, 40))
        totals = f"{self.seconds.sum():.1f} s of gaze here, {self.elsewhere_s:.1f} s elsewhere"
        _write(picture, totals, picture.shape[1] / 2, picture.shape[0] - 12)
        return picture


def _chart_for(scene: Scene) -> _Surface | _Directions:
    if scene.screen is not None:
        return _Surface(scene.screen, [scene.screen], border=0)
    shapes = [zone.shape for zone in scene.zones]
    planes = [shape for shape in shapes if isinstance(shape, Plane)]
    flat = planes and all(_coplanar(planes[0], plane) for plane in planes)
    if flat and not any(isinstance(shape, Cone) for shape in shapes):
        return _Surface(planes[0], planes, border=0.1)
    return _Directions(scene)


def _coplanar(plane: Plane, other: Plane) -> bool:
    return bool(np.abs(plane.local_mm(other.outline_mm())[:, 2]).max() <= _COPLANAR_MM)


def _write(picture: Pixels, text: str, centre_px: float, baseline_px: float) -> None:
    left_px = centre_px - cv2.getTextSize(text, _FONT, 0.6, 1)[0][0] / 2
    cv2.putText(picture, text, (int(left_px), int(baseline_px)), _FONT, 0.6, _WHITE, 1, cv2.LINE_AA)
