"""Label portraits with MediaPipe's 478-point mesh: `python mesh_labeller.py ARCHIVE FOLDER`.

MediaPipe pins old libraries, so this script runs in an environment of its own and imports
nothing of the project. It writes one shard at a time and skips those that exist.
"""

import sys
import zipfile
from pathlib import Path

import cv2
import mediapipe
import numpy as np

SHARD_PHOTOS = 1000
MESH_POINTS = 478
# MediaPipe's detector misses faces that fill the picture.
BORDER_PX = 56


def label(archive_path: Path, folder: Path) -> None:
    mesher = mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True, refine_landmarks=True)
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(archive_path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".jpg")]
        for first in range(0, len(names), SHARD_PHOTOS):
            shard = folder / f"{first:06d}.npy"
            if shard.exists():
                continue
            batch = names[first : first + SHARD_PHOTOS]
            meshes_px = np.full((len(batch), MESH_POINTS, 3), np.nan, np.float32)
            for mesh_px, name in zip(meshes_px, batch, strict=True):
                photo = cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), cv2.IMREAD_COLOR)
                assert photo is not None, f"{name} is not a picture"
                padding = ((BORDER_PX, BORDER_PX), (BORDER_PX, BORDER_PX), (0, 0))
                padded = np.pad(photo[..., ::-1], padding, mode="edge")
                if found := mesher.process(padded).multi_face_landmarks:
                    mesh_px[:] = [(point.x, point.y, point.z) for point in found[0].landmark]
                    mesh_px *= len(padded)
                    mesh_px[:, :2] -= BORDER_PX + 0.5
            partial = shard.with_suffix(".partial")
            with partial.open("wb") as file:
                np.save(file, meshes_px)
            partial.replace(shard)
            print(f"labelled {first + len(batch)} of {len(names)} photos", file=sys.stderr)


if __name__ == "__main__":
    label(Path(sys.argv[1]), Path(sys.argv[2]))
