"""Calibration files: OpenCV's FileStorage (YAML, XML, JSON) and ROS's camera_info (YAML)."""

import re
from os import PathLike
from typing import Any
from xml.etree import ElementTree

import yaml

from gazesdk.geometry.camera import Camera
from gazesdk.settings_file import read_settings

# OpenCV fixes no key names. These are its samples', ROS's, and those of common scripts.
_MATRIX = ("camera_matrix", "intrinsic_matrix", "k", "mtx")
_DISTORTION = ("distortion_coefficients", "dist_coeffs", "dist_coeff", "distortion", "dist", "d")
_WIDTH, _HEIGHT = ("image_width", "width"), ("image_height", "height")
_IS_FISHEYE = {
    "distortion_model": {
        "plumb_bob": False,
        "rational_polynomial": False,
        "": False,
        "equidistant": True,
        "fisheye": True,
    },
    "fisheye_model": {"0": False, "false": False, "1": True, "true": True},
}


def read_camera(path: str | PathLike[str]) -> Camera:
    return read_settings(path, "camera file", _parse)


def _parse(text: str) -> Camera:
    entries = {_plain(key): value for key, value in _document(text.strip()).items()}
    matrix, distortion = _numbers(entries, _MATRIX), _numbers(entries, _DISTORTION)
    if matrix is None:
        raise ValueError(f"`camera_matrix` is missing; got the keys {list(entries)[:12]}")
    if distortion is None and (
        unread := [key for key in entries if key.startswith("dist") and key != "distortionmodel"]
    ):
        raise ValueError(f"got the key `{unread[0]}`; expected `distortion_coefficients`")
    size_px: Any = (_numbers(entries, _WIDTH) or []) + (_numbers(entries, _HEIGHT) or [])
    size_px = size_px or _numbers(entries, ("image_size", "camera_resolution", "resolution"))
    return Camera(matrix, distortion, size_px=size_px, fisheye=_is_fisheye(entries))


def _document(text: str) -> dict[str, Any]:
    if text.startswith("<"):
        return {
            node.tag: " ".join(next(node.iter("data"), node).itertext())
            for node in ElementTree.fromstring(text)
        }
    # OpenCV's "%YAML:1.0" is not YAML. The base loader ignores its tags and builds only strings.
    text = re.sub(r"\A%YAML.*", "", text, flags=re.IGNORECASE).expandtabs(2)
    try:
        document = next(yaml.load_all(text, yaml.BaseLoader), None)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", "it is not text")
        raise ValueError(f"line {mark.line + 1}: {cause}" if mark else cause) from None
    if not isinstance(document, dict):
        raise ValueError("expected an OpenCV or ROS calibration, with a `camera_matrix`")
    return document


def _plain(key: str) -> str:
    return key.lower().replace("_", "")


def _numbers(entries: dict[str, Any], names: tuple[str, ...]) -> list[float] | None:
    """The numbers under the first of `names` that is there, however they are laid out."""
    name = next((name for name in names if _plain(name) in entries), None)
    if name is None:
        return None
    value = entries[_plain(name)]
    if isinstance(value, dict):
        value = {_plain(key): item for key, item in value.items()}.get("data")
    rows = value.split() if isinstance(value, str) else value
    try:
        if len(rows) > 14:
            raise ValueError(f"got {len(rows)} of them")
        return [float(item) for row in rows for item in (row if isinstance(row, list) else [row])]
    except (TypeError, ValueError) as error:
        raise ValueError(f"`{name}`: expected numbers, or `data` with numbers ({error})") from None


def _is_fisheye(entries: dict[str, Any]) -> bool:
    for key, meanings in _IS_FISHEYE.items():
        if (value := entries.get(_plain(key))) is not None:
            word = value.strip(' "\n').lower() if isinstance(value, str) else "a list or table"
            if word not in meanings:
                expected = ", ".join(filter(None, meanings))
                raise ValueError(f"`{key}`: got {word}; expected one of {expected}")
            return meanings[word]
    return False
