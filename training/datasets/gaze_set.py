"""What every reader gives: pictures from known cameras, with head poses and gaze directions."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.camera import Intrinsics
from gazesdk.geometry.directions import to_angles_rad
from gazesdk.geometry.head_model import LANDMARKS_MM, HeadPoses
from gazesdk.geometry.normalise import VirtualCameras
from gazesdk.preprocess.spec import GazeSpec, Normalisation
from gazesdk.preprocess.warp import NormalisedFaces, normalise_faces
from training.datasets import locating
from training.synthetic.examples import join_faces


class Part(NamedTuple):
    """The labels of one file, a row a face, in the frame of the camera that took each picture.

    A picture that is already normalised was taken by its virtual camera. Heads are in gazesdk's
    frame. Where `posed` is false they are only a guess, which the face finder replaces.
    """

    source: str
    people: Sequence[str]
    moments: Floats  # equal within a person for copies of one frame, such as mirrored twins
    directions: Floats
    rotations: Floats
    positions_mm: Floats
    posed: Floats
    read: Callable[[int], tuple[Pixels, Intrinsics]]


class Cut(NamedTuple):
    faces: NormalisedFaces
    cameras: VirtualCameras
    angles_rad: Floats  # the truth, as the network should answer it


class GazeSet:
    """Labels are in memory; a picture is read when it is asked for."""

    def __init__(self, name: str, camera: Normalisation, parts: Sequence[Part]) -> None:
        self.name, self.camera, self.parts = name, camera, parts
        self.people = np.concatenate([np.asarray(part.people, str) for part in parts])
        self.directions = np.concatenate([part.directions for part in parts])
        self._starts = np.cumsum([0, *(len(part.directions) for part in parts)])
        person_numbers = np.unique(self.people, return_inverse=True)[1]
        within = np.concatenate([part.moments for part in parts])
        self.moments = person_numbers * (within.max() + 1) + within
        self._found: dict[int, HeadPoses | None] = {}

    def __len__(self) -> int:
        return len(self.directions)

    def cut(self, indices: Iterable[int], spec: GazeSpec, face_px: int | None = None) -> Cut:
        """Faces through any model's virtual camera, by the warp that the runtime uses.

        `face_px` first takes from each picture the detail that a face so narrow would lack.
        """
        indices = list(indices)
        wants_landmarks = spec.wants_landmarks or any(
            view.anchor != "centre" for patch in spec.patches for view in patch.views
        )
        cuts = [
            normalise_faces(*self._seen(index, wants_landmarks, face_px), spec) for index in indices
        ]
        faces, each = zip(*cuts, strict=True)
        cameras = VirtualCameras(
            np.concatenate([camera.rotations for camera in each]),
            np.concatenate([camera.scales for camera in each]),
            spec.normalisation.distance_scaled,
        )
        angles_rad = to_angles_rad(cameras.to_virtual(self.directions[indices]))
        return Cut(join_faces(faces), cameras, angles_rad.astype(np.float32))

    def labelled(self, index: int) -> tuple[Pixels, Intrinsics, HeadPoses, bool]:
        """A picture, its camera, the average head at its labelled pose, and `posed`."""
        number = int(self._starts.searchsorted(index, "right")) - 1
        part, row = self.parts[number], index - self._starts[number]
        rotation, position_mm = part.rotations[row], part.positions_mm[row]
        points_mm = LANDMARKS_MM @ rotation.T + position_mm
        pose = HeadPoses(rotation[None], position_mm[None], (points_mm / points_mm[:, 2:])[None])
        return *part.read(row), pose, bool(part.posed[row])

    def _seen(
        self, index: int, wants_landmarks: bool, face_px: int | None
    ) -> tuple[Pixels, Intrinsics, HeadPoses]:
        picture, intrinsics, pose, posed = self.labelled(index)
        if wants_landmarks or not posed:
            if index not in self._found:
                self._found[index] = locating.face_near(picture, intrinsics, pose)
            if (found := self._found[index]) is not None:
                pose = pose._replace(landmark_rays=found.landmark_rays) if posed else found
        if face_px is not None:
            picture = locating.coarsened(picture, intrinsics, pose, face_px)
        return picture, intrinsics, pose
