"""Personal calibration: from looks at known targets to a `Profile`."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gazesdk.arrays import Floats
from gazesdk.attention.planes import checked_vector
from gazesdk.attention.profile import (
    MAX_GAIN,
    MAX_OFFSET_DEG,
    Correction,
    Profile,
    Report,
    face_views,
)
from gazesdk.errors import GazeError, InputError
from gazesdk.geometry.directions import separation_deg, to_angles_rad, to_directions
from gazesdk.results import Face

MIN_TARGETS, MAX_TARGETS = 5, 16
_MIN_LOOKS = 3
_MIN_STRAY_LOOK_DEG, _MIN_STRAY_TARGET_DEG = 2.0, 4.0
# The prior, as standard deviations: a target's own error, and how far gains differ from none.
_TARGET_NOISE_DEG, _GAIN, _CROSS_GAIN = 1.0, 0.4, 0.1
_REACH_BEYOND_TARGETS_DEG = 10.0


class CalibrationError(GazeError):
    """The looks that were collected do not give a profile worth using."""


class _Target(NamedTuple):
    """The steady looks at one target, as (pitch, yaw) in `face_views`' frame."""

    indices: Floats
    seen_deg: Floats
    true_deg: Floats
    means_deg: Floats  # of those two


class Calibration:
    """Collects one person's looks at five or more targets, then fits a profile.

    `gaze_hash` is `estimator.pipeline.gaze_hash`. After `fit`, `used` lists the calls of `add`,
    counted from 0, whose looks were steady and on target.
    """

    def __init__(self, gaze_hash: str) -> None:
        self._gaze_hash = gaze_hash
        self._looks: dict[tuple[float, ...], list[tuple[int, Face]]] = {}
        self._count = 0
        self.used: list[int] = []

    def add(self, face: Face | None, target_mm: ArrayLike) -> None:
        """A frame's face, without a profile, and the point in the camera's frame it looks at."""
        looks = self._looks.setdefault(tuple(checked_vector("target_mm", target_mm, 3)), [])
        if face is not None:
            looks.append((self._count, face))
        self._count += 1

    def fit(self) -> Profile:
        """The profile, or a `CalibrationError` if it would be no better than none."""
        self.used = []
        found = (_steady_looks(target_mm, looks) for target_mm, looks in self._looks.items())
        targets = [target for target in found if target is not None]
        if len(targets) < MIN_TARGETS:
            raise CalibrationError(
                f"only {len(targets)} of {len(self._looks)} targets had {_MIN_LOOKS} steady looks "
                f"with open eyes; expected at least {MIN_TARGETS}"
            )
        targets = _without_stray_targets(targets)
        seen_deg = np.concatenate([target.seen_deg for target in targets])
        true_deg = np.concatenate([target.true_deg for target in targets])
        errors_deg = _between_deg(np.concatenate(_left_out(targets)), true_deg)
        before_deg, after_deg = _between_deg(seen_deg, true_deg).mean(), errors_deg.mean()
        fit = _fit(targets)
        # Someone who stares at one spot also gets a smaller error, from the offset alone.
        if (
            after_deg > 0.75 * _between_deg(true_deg.mean(0), true_deg).mean()
            or np.linalg.eigvals(np.eye(2) + fit.gain).real.min() <= 0
            or np.abs(fit.gain).max() > MAX_GAIN
            or np.abs(fit.offset_deg).max() > MAX_OFFSET_DEG
        ):
            raise CalibrationError(
                "the gaze did not follow the targets; check that the person looked at each one, "
                "where the targets are, and whether the camera's picture is mirrored"
            )
        self.used = sorted(np.concatenate([target.indices for target in targets]).tolist())
        if after_deg >= before_deg:
            raise CalibrationError(
                f"the fit is no better than none ({after_deg:.1f} degrees against "
                f"{before_deg:.1f}); do without a profile, or try again in better light"
            )

        gazes = [face.gaze for looks in self._looks.values() for _, face in looks]
        usual_deg = float(np.median([gaze.uncertainty_deg for gaze in gazes if gaze]))
        report = Report(
            error_before_deg=round(float(before_deg), 2),
            error_deg=round(float(after_deg), 2),
            radius_deg=round(float(np.quantile(errors_deg, 0.68)), 2),
            targets=len(targets),
            targets_dropped=len(self._looks) - len(targets),
            samples=len(self.used),
            samples_dropped=self._count - len(self.used),
        )
        return Profile(
            version=1,
            gaze_hash=self._gaze_hash,
            correction=fit,
            usual_uncertainty_deg=max(round(usual_deg, 2), 0.01),
            report=report,
        )


def target_grid(count: int = 9) -> list[tuple[float, float]]:
    """Where to show `count` targets, as shares of a screen's width and height."""
    if not MIN_TARGETS <= count <= MAX_TARGETS:
        raise InputError(f"got {count} targets; expected {MIN_TARGETS} to {MAX_TARGETS}")
    side = 3 if count <= 9 else 4
    steps = np.linspace(0.07, 0.93, side).round(3).tolist()
    spare = [(x, y) for y in steps for x in steps]
    chosen = [spare.pop(0)]
    while len(chosen) < count:
        chosen.append(max(spare, key=lambda spot: min(math.dist(spot, old) for old in chosen)))
        spare.remove(chosen[-1])
    return chosen


def _steady_looks(target_mm: tuple[float, ...], looks: list[tuple[int, Face]]) -> _Target | None:
    # Lids are half shut in the frames beside a blink.
    shut = {index + step for index, face in looks if face.gaze is None for step in (-1, 1)}
    rows = [
        (index, face.gaze.origin_mm, face.gaze.direction, face.head.rotation)
        for index, face in looks
        if face.gaze is not None and index not in shut
    ]
    if len(rows) < _MIN_LOOKS:
        return None
    indices, origins_mm, directions, rotations = map(np.array, zip(*rows, strict=True))
    rays = np.stack([directions, target_mm - origins_mm])
    in_view = (face_views(origins_mm, rotations) @ rays[..., None])[..., 0]
    seen_deg, true_deg = np.degrees(to_angles_rad(in_view))
    errors_deg = seen_deg - true_deg
    strays_deg = np.linalg.norm(errors_deg - np.median(errors_deg, 0), axis=1)
    steady = strays_deg <= max(2.5 * float(np.median(strays_deg)), _MIN_STRAY_LOOK_DEG)
    if steady.sum() < _MIN_LOOKS:
        return None
    seen_deg, true_deg = seen_deg[steady], true_deg[steady]
    return _Target(indices[steady], seen_deg, true_deg, np.mean([seen_deg, true_deg], 1))


def _without_stray_targets(targets: list[_Target]) -> list[_Target]:
    """Drop up to a quarter of the targets, where the person looked somewhere else altogether."""
    for _ in range(min(len(targets) // 4, len(targets) - MIN_TARGETS)):
        # A stray target spoils the fits that it is in, so it shows by how well the rest agree.
        rests = [targets[:index] + targets[index + 1 :] for index in range(len(targets))]
        spreads_deg = [_miss_deg(_fit(rest), rest) for rest in rests]
        worst = int(np.argmin(spreads_deg))
        limit_deg = max(5 * spreads_deg[worst], _MIN_STRAY_TARGET_DEG)
        if _miss_deg(_fit(rests[worst]), [targets[worst]]) < limit_deg:
            break
        targets = rests[worst]
    return targets


def _fit(targets: list[_Target]) -> Correction:
    """Ridge regression on the targets' means, which weigh alike however many looks they had."""
    seen_deg, true_deg = _means_deg(targets)
    needed_deg, centre_deg = true_deg - seen_deg, seen_deg.mean(0)
    away_deg = seen_deg - centre_deg
    gain = [
        np.linalg.solve(
            away_deg.T @ away_deg + np.diag((_TARGET_NOISE_DEG / np.array(prior)) ** 2),
            away_deg.T @ needed_deg[:, axis],
        )
        for axis, prior in enumerate([(_GAIN, _CROSS_GAIN), (_CROSS_GAIN, _GAIN)])
    ]
    reach_deg = np.minimum(np.abs(away_deg).max(0) + _REACH_BEYOND_TARGETS_DEG, 180)
    gains = _pair(gain[0]), _pair(gain[1])
    return Correction(_pair(needed_deg.mean(0)), gains, _pair(centre_deg), _pair(reach_deg))


def _left_out(targets: list[_Target]) -> list[Floats]:
    """Each target's looks, corrected by a fit to the other targets."""
    return [
        _fit([other for other in targets if other is not target]).apply(target.seen_deg)
        for target in targets
    ]


def _miss_deg(fit: Correction, targets: list[_Target]) -> float:
    seen_deg, true_deg = _means_deg(targets)
    return float(_between_deg(fit.apply(seen_deg), true_deg).mean())


def _means_deg(targets: list[_Target]) -> Floats:
    return np.stack([target.means_deg for target in targets], 1)


def _between_deg(a_deg: Floats, b_deg: Floats) -> Floats:
    return separation_deg(to_directions(np.radians(a_deg)), to_directions(np.radians(b_deg)))


def _pair(values: Floats) -> tuple[float, float]:
    return round(float(values[0]), 4), round(float(values[1]), 4)
