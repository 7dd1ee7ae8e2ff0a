"""`python -m training finding`: the whole cascade, scored on what it was not trained on."""

import json
from collections.abc import Callable
from pathlib import Path

import click
import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.backends import open_backend
from gazesdk.bundle import load_bundle
from gazesdk.face.finder import FaceFinder
from gazesdk.face.pose import head_poses
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.directions import separation_deg
from training.assets.folder import HELD_OUT_RENDERS, assets_option, require
from training.assets.portraits import HOLD_OUT_EVERY, Portraits
from training.assets.scenes import scene_faces, scene_photos
from training.finding.backdrops import Backdrops
from training.synthetic.face_set import PX_PER_MM, FaceSet

_WIDE_TURN_DEG = 40
_SURE_SCENE_FACE_PX = 16


def _rolled(photo: Pixels) -> Pixels:
    turn = cv2.getRotationMatrix2D((112, 112), 45, 1)
    turn[:, 2] += 48
    return cv2.warpAffine(photo, turn, (320, 320), borderMode=cv2.BORDER_REPLICATE)


CONDITIONS: dict[str, Callable[[Pixels], Pixels]] = {
    "": lambda photo: photo,
    "_at_28px": lambda photo: cv2.resize(photo, (34, 34), interpolation=cv2.INTER_AREA),
    "_rolled_45deg": _rolled,
    "_dark": lambda photo: photo // 5,
}


@click.command()
@assets_option
@click.option("--model", default="default", help="A bundled name or a bundle's path.")
@click.option("--faces", type=click.IntRange(1), default=1000, help="Photos and renders to try.")
def finding(assets: Path, model: str, faces: int) -> None:
    """Measure how well a bundle finds and aligns held-out faces."""
    runners = open_backend("cpu", load_bundle(model), engines=None, threads=1).runners
    finder = FaceFinder(runners["detector"], runners["follower"], None)
    figures = {
        **photo_figures(finder, assets, faces),
        **render_figures(finder, assets, faces),
        **scene_figures(FaceFinder(runners["detector"], runners["follower"], 24), assets),
    }
    click.echo(json.dumps({name: round(float(value), 3) for name, value in figures.items()}))


def photo_figures(finder: FaceFinder, assets: Path, count: int) -> dict[str, float]:
    """`found` is over the photos that MediaPipe labelled; `profiles_found`, over the others."""
    portraits = Portraits(assets)
    indices = portraits.held_out[:count].tolist()
    photos = [portraits.photo(index) for index in indices]
    figures, errors_mm = {}, []
    for name, spoil in CONDITIONS.items():
        answers = [finder.find(spoil(photo)) for photo in photos]
        figures[f"found{name}"] = np.mean([len(found.scores) > 0 for found in answers])
        for index, found in zip(indices, answers, strict=True):
            if not name and len(found.scores):
                off_px = _eye_errors_px(found.landmarks_px, portraits.landmarks_px[index]).min()
                errors_mm.append(off_px / portraits.px_per_mm[index])
    rest = np.setdiff1d(np.arange(0, len(portraits.names), HOLD_OUT_EVERY), portraits.held_out)
    hits = [len(finder.find(portraits.photo(i)).scores) > 0 for i in rest[:count].tolist()]
    return {**figures, "profiles_found": np.mean(hits), "photo_eye_mm": np.median(errors_mm)}


def render_figures(finder: FaceFinder, assets: Path, count: int) -> dict[str, float]:
    """Median errors against exact truth."""
    renders, rows = FaceSet(require(assets, HELD_OUT_RENDERS)), []
    for index, truth in enumerate(renders.truth[:count]):
        found = finder.find(renders.picture(index))
        if not len(found.scores):
            continue
        errors_px = _eye_errors_px(found.landmarks_px, truth["landmarks_px"])
        pose = head_poses(found.select([errors_px.argmin()]), Intrinsics(truth["matrix"]))
        rows.append(
            (
                errors_px.min() / PX_PER_MM,
                separation_deg(pose.rotations[0, :, 2], truth["rotation"][:, 2]),
                pose.positions_mm[0, 2] / truth["position_mm"][2],
                np.degrees(np.arccos(truth["rotation"][2, 2])),
            )
        )
    eye_mm, facing_deg, distances, turns_deg = np.array(rows).T
    return {
        "renders_found": len(rows) / min(count, len(renders)),
        "render_eye_mm": np.median(eye_mm),
        "render_facing_deg": np.median(facing_deg),
        "render_distance_error": np.median(np.abs(distances - 1)),
        "render_distance_ratio": np.median(distances[turns_deg < _WIDE_TURN_DEG]),
        "render_distance_ratio_turned": np.median(distances[turns_deg >= _WIDE_TURN_DEG]),
    }


def scene_figures(finder: FaceFinder, assets: Path) -> dict[str, float]:
    """The scenes' own faces, which training never sees, and false ones where those are erased."""
    photos, hits = scene_photos(assets), []
    for index, x, y, width, height in scene_faces(assets)[:, :5]:
        if width >= _SURE_SCENE_FACE_PX:
            zoom = max(1, 30 / width)
            found = finder.find(cv2.resize(photos[int(index)], None, fx=zoom, fy=zoom))
            middle_px = zoom * np.array([x + width / 2, y + height / 2])
            off_px = np.linalg.norm(found.landmarks_px.mean(1) - middle_px, axis=1)
            hits.append((off_px < found.boxes_px[:, 2] / 2).any())
    empty = Backdrops(assets, held_out=True).scenes
    zoomed = [cv2.resize(scene, None, fx=z, fy=z) for scene in empty for z in (0.8, 1, 1.4)]
    false_faces = [len(finder.find(scene).scores) for scene in zoomed]
    return {"scene_faces_found": np.mean(hits), "false_faces_per_scene": np.mean(false_faces)}


def _eye_errors_px(landmarks_px: Floats, truth_px: Floats) -> Floats:
    return np.linalg.norm(landmarks_px[:, :2] - truth_px[:2], axis=-1).mean(1)
