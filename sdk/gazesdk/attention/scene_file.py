"""The zone file: a `Scene` in TOML."""

import sys
from os import PathLike
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from gazesdk.attention.planes import CameraPose, Plane, Screen
from gazesdk.attention.scene import Scene, Seconds, Timing
from gazesdk.attention.zones import LENS_RADIUS_DEG, Cone, Lens, Zone
from gazesdk.errors import InputError
from gazesdk.preprocess.spec import Strict
from gazesdk.settings_file import read_settings, tidied

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_Point = tuple[float, float, float]
_Angle = Annotated[float, Meta(ge=-360, le=360)]


class _Camera(Strict, frozen=True):
    position_mm: _Point = (0, 0, 0)
    pitch_deg: _Angle = 0
    yaw_deg: _Angle = 0
    roll_deg: _Angle = 0
    mirrored: bool = False


class _Screen(Strict, frozen=True):
    diagonal_in: float
    size_px: tuple[int, int] = (1920, 1080)
    top_centre_mm: _Point = (0, 10, 0)


class _Zone(Strict, frozen=True, kw_only=True, tag_field="kind"):
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    dwell_s: Seconds | None = None
    away_s: Seconds | None = None


class _OnScreen(_Zone, frozen=True, tag="screen"):
    box_px: tuple[float, float, float, float] | None = None

    def shape(self, pose: CameraPose, screen: Screen | None) -> Plane:
        if screen is None:
            raise InputError("a zone of `kind` screen needs a [screen] table")
        return screen if self.box_px is None else screen.region(self.box_px)


class _Rectangle(_Zone, frozen=True, tag="rectangle"):
    centre_mm: _Point
    size_mm: tuple[float, float]
    pitch_deg: _Angle = 0
    yaw_deg: _Angle = 0
    roll_deg: _Angle = 0

    def shape(self, pose: CameraPose, screen: Screen | None) -> Plane:
        angles_deg = self.pitch_deg, self.yaw_deg, self.roll_deg
        return Plane(self.centre_mm, self.size_mm, *angles_deg, pose=pose)


class _Cone(_Zone, frozen=True, tag="cone"):
    radius_deg: float
    pitch_deg: _Angle = 0
    yaw_deg: _Angle = 0

    def shape(self, pose: CameraPose, screen: Screen | None) -> Cone:
        return Cone(self.pitch_deg, self.yaw_deg, self.radius_deg, pose=pose)


class _AtCamera(_Zone, frozen=True, tag="camera"):
    radius_deg: float = LENS_RADIUS_DEG

    def shape(self, pose: CameraPose, screen: Screen | None) -> Lens:
        return Lens(self.radius_deg)


class _File(Strict, frozen=True):
    version: Literal[1] = 1
    camera: _Camera = _Camera()
    screen: _Screen | None = None
    timing: Timing = Timing()
    zone: Annotated[
        tuple[_OnScreen | _Rectangle | _Cone | _AtCamera, ...], Meta(max_length=1000)
    ] = ()


def read_scene(path: str | PathLike[str]) -> Scene:
    return read_settings(path, "zone file", _parse)


def _parse(text: str) -> Scene:
    document = tidied(tomllib.loads(text))
    if not document.keys() - {"version"}:
        raise ValueError("it is empty; expected [[zone]], [screen], [camera] or [timing] tables")
    if isinstance(tables := document.get("zone"), list):
        for table in tables:
            if isinstance(table, dict) and isinstance(table.get("kind"), str):
                table["kind"] = table["kind"].strip().lower()
    file = msgspec.convert(document, _File, strict=False)
    pose = CameraPose(**msgspec.structs.asdict(file.camera))
    screen = (
        None if file.screen is None else Screen(**msgspec.structs.asdict(file.screen), pose=pose)
    )
    zones = []
    for entry in file.zone:
        try:
            zones.append(Zone(entry.name, entry.shape(pose, screen), entry.dwell_s, entry.away_s))
        except InputError as error:
            raise ValueError(f"zone {entry.name!r}: {error}") from None
    fallback = Scene.zones if screen is None else [Zone("screen", screen)]
    return Scene(zones or fallback, screen, pose, file.timing)
