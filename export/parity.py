"""How far one version of a network is from another, in the terms that its users care about."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np

from gazesdk._native import CELL_PX, FACE_WIDTH_MM, MIDDLE_FACE_PX
from gazesdk.arrays import Floats, Tensors
from gazesdk.backends.base import Precision
from gazesdk.errors import GazeError
from gazesdk.face.sightings import as_complex, face_centres
from gazesdk.geometry.directions import separation_deg, to_directions
from gazesdk.geometry.head_model import LANDMARKS_MM
from gazesdk.manifest import Role

MEAN_GAZE_LIMIT_DEG: dict[Precision, float] = {"fp32": 0.05, "fp16": 0.1, "int8": 0.5}
_OTHER_LIMITS = {
    "landmarks_percent": 2.0,  # of the eye distance, in the mean over five landmarks
    "worst_score_change": 0.15,  # so only a borderline face can come or go, at any threshold
    "mean_eye_state_change": 0.05,
    "mean_uncertainty_percent": 10.0,
}
_FACE_ON_MM = as_complex(LANDMARKS_MM[:, :2])
_EYE_DISTANCE_MM = abs(_FACE_ON_MM[1] - _FACE_ON_MM[0])


class ExportError(GazeError):
    """A model could not be converted, or the result is too far from the original."""


class Parity(NamedTuple):
    figures: dict[str, float]
    limits: dict[str, float]

    @property
    def strain(self) -> float:
        """The largest share of a limit that is used. Above 1, parity fails."""
        shares = [value / self.limits.get(name, np.inf) for name, value in self.figures.items()]
        return max(shares) if np.isfinite(shares).all() else np.inf

    def require(self, subject: str) -> "Parity":
        if self.strain > 1:
            raise ExportError(f"{subject} fails parity: {self}. Nothing was written")
        return self

    def __str__(self) -> str:
        return ", ".join(
            f"{name} {value:.3f} (limit {self.limits[name]:g})"
            if name in self.limits
            else f"{name} {value:.3g}"
            for name, value in self.figures.items()
        )


def compare(role: Role, expected: Tensors, found: Tensors, precision: Precision) -> Parity:
    for name, values in expected.items():
        if found[name].shape != values.shape:
            raise ExportError(f"{role}: {name} is {found[name].shape}; expected {values.shape}")
    measure = {"gaze": _gaze, "detector": _detector, "follower": _follower}[role]
    with np.errstate(all="ignore"):
        figures = {name: float(value) for name, value in measure(expected, found).items()}
    if not all(np.isfinite(values).all() for values in found.values()):
        figures = dict.fromkeys(figures, np.nan)
    limits = {"mean_deg": MEAN_GAZE_LIMIT_DEG[precision], **_OTHER_LIMITS}
    return Parity(figures, {name: limits[name] for name in figures if name in limits})


def _gaze(expected: Tensors, found: Tensors) -> dict[str, float]:
    errors_deg = separation_deg(
        *(to_directions(side["angles_rad"].astype(float)) for side in (expected, found))
    )
    figures = {"mean_deg": errors_deg.mean(), "worst_deg": errors_deg.max()}
    if "uncertainty_rad" in expected:
        change = np.abs(found["uncertainty_rad"] - expected["uncertainty_rad"]).mean()
        figures["mean_uncertainty_percent"] = 100 * change / expected["uncertainty_rad"].mean()
    if "eye_state" in expected:
        changes = np.abs(found["eye_state"] - expected["eye_state"])
        figures["mean_eye_state_change"] = changes.max(1).mean()
    return figures


def _follower(expected: Tensors, found: Tensors) -> dict[str, float]:
    before_mm, after_mm = (as_complex(side["geometry"])[:, :5] for side in (expected, found))
    moves = np.abs(after_mm - before_mm).mean(1) / _EYE_DISTANCE_MM
    return _same_faces(expected["scores"], found["scores"], moves, True, np.max)


def _detector(expected: Tensors, found: Tensors) -> dict[str, float]:
    """A face is a cell that outscores its neighbours; its landmarks are a face-on head's.

    They only place the follower's first crop, so their mean counts, and the follower's worst.
    """
    (scores, centres_px, axes), (new_scores, new_centres_px, new_axes) = (
        _read_cells(side["cells"]) for side in (expected, found)
    )
    offsets_mm = _FACE_ON_MM - face_centres(_FACE_ON_MM)
    moves_px = (new_centres_px - centres_px)[..., None] + (new_axes - axes)[..., None] * offsets_mm
    moves = np.abs(moves_px).mean(-1) / (np.abs(axes) * _EYE_DISTANCE_MM)
    peaks = np.array([picture >= cv2.dilate(picture, np.ones((3, 3))) for picture in scores])
    return _same_faces(scores, new_scores, moves, peaks, np.mean)


def _read_cells(cells: Floats) -> tuple[Floats, Floats, Floats]:
    logits, right, down, log_sizes, rolls_rad = cells.swapaxes(0, 1)
    axes = np.exp(log_sizes + 1j * rolls_rad) * (MIDDLE_FACE_PX / FACE_WIDTH_MM)
    return 1 / (1 + np.exp(-logits)), (right + 1j * down) * CELL_PX, axes


def _same_faces(
    scores: Floats,
    new_scores: Floats,
    moves: Floats,
    peaks: Floats | bool,
    summarise: Callable[[Floats], Any],
) -> dict[str, float]:
    faces = peaks & (scores >= min(0.5, scores.max()))  # without a face, the likeliest place
    return {
        "faces": np.count_nonzero(faces),
        "landmarks_percent": 100 * summarise(moves[faces]) if faces.any() else 0,
        "worst_score_change": np.abs(new_scores - scores).max(),
    }
