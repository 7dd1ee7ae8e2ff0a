"""One person's correction of the gaze ray, and its file."""

import math
import os
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta

from gazesdk.arrays import Floats
from gazesdk.errors import InputError
from gazesdk.files import write_files
from gazesdk.geometry.directions import pitch_yaw_deg, to_angles_rad, to_directions, view_rotations
from gazesdk.preprocess.spec import Strict
from gazesdk.results import Gaze, Head
from gazesdk.settings_file import read_settings, tidied

MAX_OFFSET_DEG, MAX_GAIN = 45, 4
_Offset = Annotated[float, Meta(ge=-MAX_OFFSET_DEG, le=MAX_OFFSET_DEG)]
_Gain = Annotated[float, Meta(ge=-MAX_GAIN, le=MAX_GAIN)]
_Angle = Annotated[float, Meta(ge=-180, le=180)]
_Size = Annotated[float, Meta(ge=0, le=180)]
_Count = Annotated[int, Meta(ge=0)]


class Report(Strict, frozen=True):
    """How a calibration went. `error_deg` and `radius_deg` (68%) are on targets left out."""

    error_before_deg: _Size
    error_deg: _Size
    radius_deg: _Size
    targets: _Count
    targets_dropped: _Count
    samples: _Count
    samples_dropped: _Count


class Correction(Strict, frozen=True):
    """Adds `offset_deg + gain @ (angles - centre_deg)` to (pitch, yaw) in `face_views`' frame.

    The gain acts only as far as `reach_deg` from the centre: beyond the targets it is a guess.
    """

    offset_deg: tuple[_Offset, _Offset]
    gain: tuple[tuple[_Gain, _Gain], tuple[_Gain, _Gain]]
    centre_deg: tuple[_Angle, _Angle]
    reach_deg: tuple[_Size, _Size]

    def apply(self, seen_deg: Floats) -> Floats:
        reach_deg = np.array(self.reach_deg)
        away_deg = np.minimum(np.maximum(seen_deg - self.centre_deg, -reach_deg), reach_deg)
        return seen_deg + self.offset_deg + away_deg @ np.array(self.gain).T


class Profile(Strict, frozen=True):
    """What a `Calibration` learnt of one person with one gaze network. It holds no pictures."""

    version: Literal[1]
    gaze_hash: str
    correction: Correction
    usual_uncertainty_deg: Annotated[float, Meta(gt=0, le=180)]
    report: Report

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, gaze_hash: str | None = None) -> "Profile":
        """With a `gaze_hash`, a profile that was made with another model is refused."""

        def parse(text: str) -> Profile:
            profile = msgspec.convert(tidied(msgspec.json.decode(text)), cls, strict=False)
            profile.check_model(gaze_hash or profile.gaze_hash)
            return profile

        return read_settings(path, "profile", parse)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file whole, or leave an earlier one as it was."""
        try:
            write_files({Path(path): msgspec.json.format(msgspec.json.encode(self)) + b"\n"})
        except OSError as error:
            raise InputError(f"cannot write the profile {path}: {error.strerror}") from None

    def check_model(self, gaze_hash: str) -> None:
        if gaze_hash.lower() != self.gaze_hash.lower():
            raise InputError(
                f"the profile's `gaze_hash` is {self.gaze_hash[:12]}, and this model's is "
                f"{gaze_hash[:12]}; a profile fits only the model it was made with: calibrate again"
            )

    def correct(self, gaze: Gaze, head: Head) -> Gaze:
        """The person's true gaze. A tracker that was given the profile has done this already."""
        view = face_views(gaze.origin_mm, head.rotation)
        true_deg = self.correction.apply(np.degrees(to_angles_rad(view @ gaze.direction)))
        direction = to_directions(np.radians(true_deg)) @ view
        pitch_deg, yaw_deg = pitch_yaw_deg(*direction.tolist())
        # What the network doubts beyond its doubt during the calibration has not been corrected.
        added = max(gaze.uncertainty_deg**2 - self.usual_uncertainty_deg**2, 0)
        uncertainty_deg = math.sqrt(self.report.radius_deg**2 + added)
        return Gaze(gaze.origin_mm, direction, pitch_deg, yaw_deg, uncertainty_deg)


def face_views(origins_mm: Floats, head_rotations: Floats) -> Floats:
    """Rotations to a camera aimed at the eyes and rolled with the head.

    A person's error stays put in that frame wherever they sit, since the network sees them so.
    """
    return view_rotations(origins_mm, head_rotations[..., 0])
