"""Errors on labelled photographs, frame in and gaze out.

A set is a ZIP of pictures with `labels.csv`: file, pitch_deg, yaw_deg (from the line to the lens)
and face_width_px, which is 0 where there is no face.
"""

import csv
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.peers import Intel, Look
from benchmarks.report import Row
from gazesdk import Estimator
from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.directions import separation_deg, to_angles_rad, to_directions, view_rotations

Reader = Callable[[Pixels], list[Look]]

_INTO_LENS = np.array([0.0, 0, -1])


def looks(estimator: Estimator, picture: Pixels) -> list[Look]:
    found = []
    for face in estimator.estimate(picture):
        if gaze := face.gaze:
            aimed = view_rotations(gaze.origin_mm, np.array([1.0, 0, 0]))
            found.append(Look(face.box[2], aimed @ gaze.direction, gaze.uncertainty_deg))
        else:
            found.append(Look(face.box[2], None))
    return found


def compare(sets: list[Path], models: list[str], intel: Path | None) -> Iterator[Row]:
    readers: dict[str, Reader] = {
        model: partial(looks, Estimator(model, backend="cpu", threads=1)) for model in models
    }
    if intel:
        readers["Intel"] = Intel(intel)
    for path in sets:
        pictures, angles_deg, widths_px = _read_set(path)
        for name, read in readers.items():
            if not widths_px.any():
                count = float(np.mean([len(read(picture)) for picture in pictures]))
                yield {"set": path.stem, "pipeline": name, "false faces a picture": count}
                continue
            for face_px in (None, 56, 28):
                zooms = face_px / widths_px if face_px else np.ones(len(pictures))
                shown = [
                    cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
                    for picture, zoom in zip(pictures, zooms, strict=True)
                ]
                label: Row = {"set": path.stem, "pipeline": name, "face, px": str(face_px or "own")}
                yield label | _figures(read, shown, angles_deg)


def _figures(read: Reader, pictures: list[Pixels], truth_deg: Floats) -> Row:
    """The largest face answers. No answer counts as a look into the lens."""
    answers = [
        max(read(p), key=lambda look: look.width_px, default=Look(0, None)) for p in pictures
    ]
    directions = np.array([_INTO_LENS if a.direction is None else a.direction for a in answers])
    errors_deg = separation_deg(directions, to_directions(np.radians(truth_deg)))
    angles_deg = np.degrees(to_angles_rad(directions))
    row: Row = {
        "answered": float(np.mean([answer.direction is not None for answer in answers])),
        "error, deg": float(errors_deg.mean()),
        "yaw error, deg": float(np.abs(angles_deg - truth_deg)[:, 1].mean()),
    }
    for name, truth, answer in zip(("pitch", "yaw"), truth_deg.T, angles_deg.T, strict=True):
        row[f"{name} slope"] = float(np.polyfit(truth, answer, 1)[0]) if truth.any() else None
    stated_deg = np.array([answer.uncertainty_deg for answer in answers])
    if (stated := np.isfinite(stated_deg)).any():
        row["within uncertainty"] = float((errors_deg <= stated_deg)[stated].mean())
    return row


def _read_set(path: Path) -> tuple[list[Pixels], Floats, Floats]:
    with zipfile.ZipFile(path) as archive:
        rows = list(csv.DictReader(archive.read("labels.csv").decode("utf-8-sig").splitlines()))
        files = (np.frombuffer(archive.read(row["file"]), np.uint8) for row in rows)
        pictures = [np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR)) for file in files]
    labels = np.array([(r["pitch_deg"], r["yaw_deg"], r["face_width_px"]) for r in rows], float)
    return pictures, labels[:, :2], labels[:, 2]
