"""Tracking, smoothing and calibration, measured: the figures of docs/tracking.md and screen.md.

python -m benchmarks.attention --assets FOLDER --clips FOLDER [--only smoothing ...]
"""

import json
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.rendered_video import Studio
from gazesdk import Estimator, Face, Tracker
from gazesdk.arrays import Floats, Pixels
from gazesdk.attention import Calibration, CalibrationError, Monitor, Screen, target_grid
from gazesdk.geometry.directions import separation_deg, to_directions
from gazesdk.media.sources import open_source
from training.synthetic.moments import Moment

Figures = dict[str, Any]
FPS = 30
SEAT_MM = np.array([0.0, 60, 600])


class _Video:
    """Frames through a new tracker, at 30 a second."""

    def __init__(self, studio: Studio, tracker: Tracker) -> None:
        self._studio, self._tracker, self.time_s = studio, tracker, 0.0

    def next(self, picture: Pixels) -> list[Face]:
        self.time_s += 1 / FPS
        return self._tracker.update(self._studio.film(picture), self.time_s)

    def hold(self, picture: Pixels, frames: int) -> list[Face | None]:
        return [next(iter(self.next(picture)), None) for _ in range(frames)]


def _directions(faces: list[Face | None]) -> Floats:
    return np.array([f.gaze.direction if f and f.gaze else np.full(3, np.nan) for f in faces])


def _jitter_deg(directions: Floats) -> float:
    return float(np.sqrt(np.nanmean(separation_deg(directions, np.nanmean(directions, 0)) ** 2)))


def smoothing(estimator: Estimator, studio: Studio, people: int) -> Figures:
    """A still face for 2 s, near and far, and then a saccade of 20 degrees."""
    figures: Figures = {}
    for distance_mm in (600, 1800):
        rows = []
        for _ in range(people):
            person, position_mm = studio.person(), np.array([0.0, 0, distance_mm])
            targets_mm = position_mm + 1000 * to_directions(np.radians([(0, -10), (0, 10)]))
            first, second = (
                studio.render((person, Moment(np.eye(3), position_mm, target_mm)))[0]
                for target_mm in targets_mm
            )
            video = _Video(studio, estimator.tracker())
            still = _directions(video.hold(first, 70)[10:])
            moved = _directions(video.hold(second, 20))
            raw = _directions(_unsmoothed(estimator, [studio.film(first) for _ in range(65)])[5:])
            if np.isnan(np.r_[still, moved, raw]).mean() > 0.2:
                continue
            start = np.nanmean(still, 0)
            step = np.nanmean(moved[10:], 0) - start
            rows.append(
                (_jitter_deg(raw), _jitter_deg(still), (moved[1] - start) @ step / (step @ step))
            )
        raw_deg, smooth_deg, followed = np.transpose(rows)
        figures[f"at_{distance_mm}_mm"] = {
            "people_with_a_gaze": len(rows),
            "jitter_unsmoothed_deg": raw_deg.mean(),
            "jitter_deg": smooth_deg.mean(),
            "jitter_ratio": smooth_deg.mean() / raw_deg.mean(),
            "jitter_ratio_worst": (smooth_deg / raw_deg).max(),
            "saccade_followed_in_2_frames": np.nanmean(followed),
            "saccade_followed_worst": np.nanmin(followed),
        }
    return figures


def _unsmoothed(estimator: Estimator, frames: list[Pixels]) -> list[Face | None]:
    """The tracker's own input: followed from frame to frame, which is steadier than `estimate`."""
    pipeline, faces = estimator.pipeline, []
    sightings = pipeline.finder.find(frames[0])
    sightings = sightings.select(np.argsort(-sightings.boxes_px[:, 2])[:1])
    for frame in frames:
        sightings = pipeline.finder.follow(frame, sightings)
        faces.append(next(iter(pipeline.read(frame, sightings, estimator.camera)), None))
    return faces


def crossing(estimator: Estimator, studio: Studio, people: int) -> Figures:
    """Pairs whose faces pass through the same place, at 0.4 to 1 m/s and 0.25 m apart in depth."""
    outcomes = Counter(kept=0, renamed=0, swapped=0)
    for _ in range(people):
        studio.change_room()
        pair, video = (studio.person(), studio.person()), _Video(studio, estimator.tracker())
        side, frames = studio.rng.choice([-1, 1]), round(FPS * 0.8 / studio.rng.uniform(0.4, 1))
        ids: list[list[int | None]] = [[], []]
        for x_mm in np.linspace(-400, 400, frames) * side:
            places_mm = np.array([(x_mm, 0, 1650), (-x_mm, 0, 1400)])
            moments = [Moment(np.eye(3), place_mm, np.zeros(3)) for place_mm in places_mm]
            picture, landmarks_px = studio.render(*zip(pair, moments, strict=True))
            for face in video.next(picture):
                off_px = np.linalg.norm(face.landmarks - landmarks_px, axis=2).mean(1)
                if off_px.min() < face.box[2] / 4 and abs(x_mm) > 80:
                    ids[int(off_px.argmin())].append(face.track_id)
        behind, in_front = map(set, ids)
        kept = len(behind) == len(in_front) == 1
        outcomes["swapped" if behind & in_front else "kept" if kept else "renamed"] += 1
    return dict(outcomes)


def coming_and_going(estimator: Estimator, studio: Studio, people: int) -> Figures:
    """A face appears, blinks for 0.2 s, is hidden for 1 s, comes back, and leaves."""
    delays_s, ghosts, same_id, blinks = [], 0, 0, []
    for index in range(people):
        studio.change_room()
        person, moment = studio.person(), studio.glance(SEAT_MM, np.zeros(3))
        opened, shut = (studio.render((person, replace(moment, blink=lids)))[0] for lids in (0, 1))
        video, monitor = _Video(studio, estimator.tracker()), Monitor()
        steps = [
            (studio.room, 1 + index % 6),
            (opened, 20),
            (shut, 6),
            (opened, 10),
            (studio.room, 30),
            (opened, 10),
            (studio.room, 5),
        ]
        parts = [video.hold(picture, frames) for picture, frames in steps]
        faces = [face for part in parts for face in part]
        delays_s.append(next((n for n, face in enumerate(parts[1]) if face), np.inf) / FPS)
        ghosts += sum(face is not None for face in parts[4] + parts[6])
        same_id += len({face.track_id for face in faces if face}) == 1 and any(parts[5])
        events = [e for n, f in enumerate(faces) for e in monitor.update([f] if f else [], n / FPS)]
        blinks.append(sum(event.kind == "blink" for event in events))
    return {
        "longest_wait_s": max(delays_s),
        "frames_reported_after_leaving": ghosts,
        "kept_their_id": same_id,
        "had_exactly_one_blink": blinks.count(1),
    }


def calibration(estimator: Estimator, studio: Studio, people: int) -> Figures:
    """Nine targets on a 24 inch screen; then 15 other points, before and after moving 10 cm."""
    screen, rows, refused, fits_s = Screen(24), [], 0, []
    for index in range(people):
        studio.change_room()
        person, video = studio.person(most_offset_deg=5), _Video(studio, estimator.tracker())
        looks = Calibration(estimator.pipeline.gaze_hash)
        for spot in target_grid(9):
            target_mm = screen.position_mm(*spot)
            for _ in range(2):
                picture, _ = studio.render((person, studio.glance(SEAT_MM, target_mm)))
                for face in video.hold(picture, 7)[2:]:
                    looks.add(face, target_mm)
        began_s, profile = time.process_time(), None
        try:
            profile = looks.fit()
        except CalibrationError:
            refused += 1  # they go on without a profile, and count
        fits_s.append(time.process_time() - began_s)
        row = []
        for shift_mm in (0, 100 * np.r_[np.eye(3), -np.eye(3)][index % 6]):
            errors_deg = []
            for across, down in studio.rng.random((15, 2)).tolist():
                moment = studio.glance(SEAT_MM + shift_mm, screen.position_mm(across, down))
                face = video.hold(studio.render((person, moment))[0], 8)[-1]
                if face and face.gaze:
                    gaze = profile.correct(face.gaze, face.head) if profile else face.gaze
                    both = np.array([face.gaze.direction, gaze.direction])
                    before_deg, after_deg = separation_deg(both, moment.target_mm - gaze.origin_mm)
                    errors_deg.append((before_deg, after_deg, after_deg < gaze.uncertainty_deg))
            row += list(np.mean(errors_deg or [(np.nan,) * 3], 0))
        rows.append([*row, profile.report.error_deg if profile else row[0]])
    before, after, held, moved_before, moved_after, moved_held, reported = np.nanmean(rows, 0)
    return {
        "error_before_deg": before,
        "error_deg": after,
        "reported_error_deg": reported,
        "within_uncertainty": held,
        "moved_error_before_deg": moved_before,
        "moved_error_deg": moved_after,
        "moved_within_uncertainty": moved_held,
        "gain_kept_after_moving": (moved_before - moved_after) / (before - after),
        "refused": refused,
        "longest_fit_s": max(fits_s),
    }


def clip_tracks(estimator: Estimator, clip: Path) -> Figures:
    """Each id's frames, and the gaze's median step from frame to frame."""
    tracker, spans, steps_deg = estimator.tracker(), dict[int | None, list[int]](), []
    last: dict[int | None, Floats] = {}
    with open_source(str(clip)) as source:
        for frame in source:
            faces, now = tracker.update(frame.image, frame.time_s), {}
            singles = estimator.estimate(frame.image)
            for face in faces:
                spans.setdefault(face.track_id, []).append(frame.number)
                twins = (
                    s for s in singles if abs(s.landmarks - face.landmarks).mean() < face.box[2] / 4
                )
                now[face.track_id] = _directions([next(twins, None), face])
            steps_deg += [separation_deg(last[key], now[key]) for key in last.keys() & now.keys()]
            last = now
    single_deg, tracked_deg = np.nanmedian(steps_deg, 0)
    return {
        "frames": frame.number + 1,
        "ids": {key: f"{len(seen)} of frames {seen[0]}-{seen[-1]}" for key, seen in spans.items()},
        "step_of_estimate_deg": single_deg,
        "step_of_track_deg": tracked_deg,
    }


RENDERED: dict[str, Callable[[Estimator, Studio, int], Figures]] = {
    part.__name__: part for part in (smoothing, crossing, coming_and_going, calibration)
}
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _show(name: str, figures: Figures) -> None:
    rounded = json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 2))
    click.echo(json.dumps({name: rounded}))


@click.command(help=__doc__)
@click.option("--assets", type=_FOLDER, help="The training assets, for rendered sequences.")
@click.option("--clips", type=_FOLDER, help="A folder of real videos.")
@click.option("--only", type=click.Choice(list(RENDERED)), multiple=True)
@click.option("--people", default=12, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--model", default="default")
def main(
    assets: Path | None,
    clips: Path | None,
    only: tuple[str, ...],
    people: int,
    seed: int,
    model: str,
) -> None:
    if not (assets or clips):
        raise click.UsageError("give --assets, --clips or both")
    with Estimator(model, backend="cpu", threads=1) as estimator:
        if assets:
            for name in only or RENDERED:
                _show(name, RENDERED[name](estimator, Studio(assets, seed), people))
        for clip in sorted(clips.glob("*.m[kp][v4]")) if clips else ():
            _show(clip.name, clip_tracks(estimator, clip))


if __name__ == "__main__":
    main()
