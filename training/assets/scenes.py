"""The background scenes, in grey, with the faces in them erased."""

import zipfile
from pathlib import Path

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from training.assets.folder import SCENES, require
from training.assets.yunet import YuNet
from training.kept_arrays import kept_array

_SCENE_FACES = "scene_faces.npy"
_MIN_SCORE = 0.6
# Large things with a lower score are animals and fruit, which are worth keeping as non-faces.
_SURE_SCORE, _SMALL_FACE_PX = 0.78, 30
_ERASED_SHARE = 0.62  # of a box's sides, as the radii of the ellipse that is painted over


def load_scenes(assets: Path) -> list[Pixels]:
    scenes = scene_photos(assets, cv2.IMREAD_GRAYSCALE)
    for index, x, y, width, height in scene_faces(assets)[:, :5]:
        scene = scenes[int(index)]
        centre = round(x + width / 2), round(y + height / 2)
        radii = round(width * _ERASED_SHARE), round(height * _ERASED_SHARE)
        mask = cv2.ellipse(np.zeros_like(scene), centre, radii, 0, 0, 360, (1,), cv2.FILLED)
        scene[mask > 0] = cv2.blur(scene, (2 * radii[0] + 1, 2 * radii[1] + 1))[mask > 0]
    return scenes


def scene_photos(assets: Path, flags: int = cv2.IMREAD_COLOR) -> list[Pixels]:
    """The scenes as they were taken."""
    with zipfile.ZipFile(require(assets, SCENES)) as archive:
        files = [archive.read(name) for name in archive.namelist() if name.endswith(".jpg")]
    return [np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), flags)) for file in files]


def scene_faces(assets: Path) -> Floats:
    """Model-labelled faces, a row each: the scene's index, then as `YuNet.faces` has them."""

    def label() -> Floats:
        yunet = YuNet(assets, _MIN_SCORE)
        found = (yunet.faces(photo) for photo in scene_photos(assets))
        return np.concatenate([np.insert(rows, 0, index, 1) for index, rows in enumerate(found)])

    rows = kept_array(assets / _SCENE_FACES, label)
    return rows[(rows[:, -1] > _SURE_SCORE) | (rows[:, 3] < _SMALL_FACE_PX)]
