import contextlib
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazesdk.attention import HeatMap, Scene
from gazesdk.errors import GazeError

FILE = """\
version = 1
[camera]
position_mm = [0, 0, 0]
[screen]
diagonal_in = 24
[timing]
dwell_s = 2.5
[[zone]]
name = "menú"
kind = "screen"
box_px = [0, 0, 400, 1080]
[[zone]]
name = "door"
kind = "rectangle"
centre_mm = [-2000, 0, 600]
size_mm = [900, 2000]
yaw_deg = 90
[[zone]]
name = "up"
kind = "cone"
pitch_deg = 40
radius_deg = 15
[[zone]]
name = "lens"
kind = "camera"
"""


def load(folder, content):
    path = folder / "room.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Scene.load(path)


@pytest.mark.parametrize(
    "content",
    [
        FILE,
        FILE.replace("\n", "\r\n").encode("utf-8-sig"),
        FILE.encode("utf-16"),
        unicodedata.normalize("NFD", FILE),
        FILE.replace("[[zone]]", "[[Zone]]").replace('kind = "cone"', 'KIND = "Cone"'),
    ],
    ids=["clean", "windows", "utf-16", "split accents", "letter case"],
)
def test_each_kind_of_zone_however_the_file_was_saved(tmp_path, face, content):
    scene = load(tmp_path, content)
    looks = [(-15, -20), (-15, 0), (0, 85), (45, 0), (3, 3)]
    hits = [scene.zones_hit(face(look).gaze) for look in looks]
    assert hits == [["menú"], [], ["door"], ["up"], ["lens"]]
    assert scene.timing.dwell_s == 2.5


def test_a_screen_alone_is_a_zone(tmp_path, face):
    scene = load(tmp_path, "[screen]\ndiagonal_in = 24")
    assert scene.zones_hit(face((-15, 0)).gaze) == ["screen"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "version = 2", "`version`"),
        ("radius_deg = 15", "radius = 15", r"unknown field `radius` - at `zone\[2\]`"),
        ("radius_deg = 15", 'radius_deg = "wide"', r"got `str` - at `zone\[2\].radius_deg`"),
        ("radius_deg = 15", "radius_deg = nan", r"finite.*`zone\[2\].radius_deg`"),
        ("radius_deg = 15", "radius_deg = 15,5", "line 22"),
        ("radius_deg = 15", "radius_deg = 15\nRadius_deg = 9", "given twice"),
        ("[900, 2000]", "[900, 0]", "'door': `size_mm`"),
        ('"cone"', '"sphere"', r"'sphere' - at `zone\[2\].kind`"),
        ('"up"', '"door"', "2 zones have the `name` 'door'"),
        ("[screen]\ndiagonal_in = 24", "", r"needs a \[screen\]"),
        ("dwell_s = 2.5", "dwell_s = -1", "timing.dwell_s"),
        (FILE, "", "empty"),
    ],
    ids=lambda value: value[:12],
)
def test_errors_name_the_file_the_key_and_the_cause(tmp_path, old, new, cause):
    with pytest.raises(GazeError, match=f"room.toml: .*{cause}"):
        load(tmp_path, FILE.replace(old, new))


VALUES = ["0", "-1", "1e308", "1e-300", "9" * 30, "true", '""', "[]", "[0, 0]", "{}", "2020-01-01"]


@settings(max_examples=120, deadline=None)
@given(st.integers(0, FILE.count("\n") - 1), st.sampled_from(VALUES))
def test_any_value_gives_a_usable_scene_or_a_clear_error(tmp_path_factory, row, value):
    lines = FILE.splitlines()
    lines[row] = f"{lines[row].split('=')[0].strip('[]')} = {value}"
    with contextlib.suppress(GazeError):
        scene = load(tmp_path_factory.getbasetemp(), "\n".join(lines))
        assert np.isfinite(scene.screen.outline_mm()).all()
        assert HeatMap(scene).seconds.size
