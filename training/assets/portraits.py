"""FairFace's photographs, with model-labelled meshes, landmarks and head rotations."""

import zipfile
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.errors import InputError
from gazesdk.geometry.directions import head_rotations
from training.assets.folder import MESHES, PORTRAITS, require

HOLD_OUT_EVERY = 10

# Points of MediaPipe's mesh, from image left to image right.
UPPER_LIDS = (
    (33, 246, 161, 160, 159, 158, 157, 173, 133),
    (362, 398, 384, 385, 386, 387, 388, 466, 263),
)
LOWER_LIDS = (
    (33, 7, 163, 144, 145, 153, 154, 155, 133),
    (362, 382, 381, 380, 374, 373, 390, 249, 263),
)
IRIS_CENTRES = (468, 473)
LANDMARK_PAIRS = np.array(((33, 133), (362, 263), (4, 4), (61, 61), (291, 291)))

# Mesh points that expressions move little, and their places on the average head.
_RIGID_POINTS_MM = {
    33: (-44.6, -0.9, 3.0),
    133: (-18.4, 0.9, -3.0),
    362: (18.4, 0.9, -3.0),
    263: (44.6, -0.9, 3.0),
    105: (-37.9, -29.2, -9.3),
    334: (37.9, -29.2, -9.3),
    168: (0.0, -4.0, -18.3),
    4: (0.0, 29.3, -41.7),
    2: (0.0, 45.4, -26.7),
    61: (-25.3, 68.6, -12.9),
    291: (25.3, 68.6, -12.9),
    234: (-72.8, 18.5, 49.7),
    454: (72.8, 18.5, 49.7),
    152: (0.0, 109.1, -15.3),
}
# On rendered heads, whose pose is known, the fit reads this much too low.
_PITCH_CORRECTION = head_rotations(np.radians([2.8, 0]), 0)


class Portraits:
    """The labelled photographs of an assets folder. Labels are NaN where no face was found."""

    def __init__(self, assets: Path) -> None:
        self._archive = zipfile.ZipFile(require(assets, PORTRAITS))
        shards = sorted(require(assets, MESHES).glob("*.npy"))
        if not shards:
            raise InputError(f"{assets / MESHES} is empty: run `python -m training prepare`")
        self.meshes_px: Floats = np.concatenate([np.load(shard) for shard in shards])
        names = [name for name in self._archive.namelist() if name.endswith(".jpg")]
        self.names = names[: len(self.meshes_px)]
        labelled = np.flatnonzero(np.isfinite(self.meshes_px[:, 0, 0]))
        self.training = labelled[labelled % HOLD_OUT_EVERY != 0]
        self.held_out = labelled[labelled % HOLD_OUT_EVERY == 0]

    def photo(self, index: int, flags: int = cv2.IMREAD_COLOR) -> Pixels:
        photo = cv2.imdecode(np.frombuffer(self._archive.read(self.names[index]), np.uint8), flags)
        if photo is None:
            raise InputError(f"{self._archive.filename}: {self.names[index]} is not a picture")
        return photo

    @cached_property
    def landmarks_px(self) -> Floats:
        return self.meshes_px[:, LANDMARK_PAIRS, :2].mean(2)

    @cached_property
    def eye_openings(self) -> Floats:
        """The gap between the lids over the eye's width, for both eyes together."""
        upper, lower = (
            self.meshes_px[:, np.array(UPPER_LIDS)],
            self.meshes_px[:, np.array(LOWER_LIDS)],
        )
        gaps_px = np.linalg.norm((upper - lower)[:, :, 4, :2], axis=-1)
        return gaps_px.sum(1) / np.linalg.norm(upper[:, :, 0] - upper[:, :, -1], axis=-1).sum(1)

    @property
    def rotations(self) -> Floats:
        """Head axes to camera axes, for a camera that looks straight at the face."""
        return self._rigid_fit[0]

    @property
    def px_per_mm(self) -> Floats:
        return self._rigid_fit[1]

    @cached_property
    def _rigid_fit(self) -> tuple[Floats, Floats]:
        model_mm = np.array(list(_RIGID_POINTS_MM.values()))
        model_mm -= model_mm.mean(0)
        covariance = self.meshes_px[:, list(_RIGID_POINTS_MM)].transpose(0, 2, 1) @ model_mm
        left, spread, right = np.linalg.svd(np.nan_to_num(covariance))
        missing = covariance[:, 0, 0] * 0
        rotations = left @ right @ _PITCH_CORRECTION + missing[:, None, None]
        return rotations, spread.sum(1) / (model_mm**2).sum() + missing
