"""From a frame and the faces found in it to their gaze."""

from math import degrees, hypot
from typing import NamedTuple

import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.backends import Backend
from gazesdk.bundle import Bundle
from gazesdk.face.finder import FaceFinder, Sightings
from gazesdk.face.pose import head_poses
from gazesdk.face.sightings import BOX, LANDMARKS, SCORE, TURN
from gazesdk.geometry.camera import Camera
from gazesdk.geometry.directions import head_angles_deg, pitch_yaw_deg, to_directions
from gazesdk.inputs import checked_image
from gazesdk.preprocess.encode import encode
from gazesdk.preprocess.warp import NormalisedFaces, normalise_faces
from gazesdk.results import Face, Gaze, Head, Status

SMALLEST_READABLE_FACE_PX = 18
WIDEST_READABLE_TURN_DEG = 72
# Below this, lids that seem closed are mostly lowered or narrow.
_CLOSED_CHANCE = 0.65
_HIDDEN_CHANCE = 0.4


class Predictions(NamedTuple):
    """A gaze network's answers, in the frame of the normalised pictures."""

    angles_rad: Floats  # (N, 2): pitch, yaw
    uncertainty_rad: Floats  # (N,)
    eye_state: Floats  # (N, 3): the probabilities of open, closed and hidden


class Pipeline:
    """A bundle's networks on a backend. It keeps no state, so trackers can share it."""

    prepare = staticmethod(checked_image)

    def __init__(self, bundle: Bundle, backend: Backend, min_face_px: float | None) -> None:
        self.spec = bundle.spec
        self.gaze_hash = bundle.gaze_hash
        self.finder = FaceFinder(
            backend.runners["detector"], backend.runners["follower"], min_face_px
        )
        self.gaze_network = backend.runners["gaze"]
        self._usual_error_rad = np.radians(bundle.validation_error_deg or np.nan)

    def predict(self, faces: NormalisedFaces) -> Predictions:
        count = len(faces.patches[self.spec.patches[0].name])
        answer = self.gaze_network.run(
            encode(faces, self.spec, self.gaze_network.input_buffers(count))
        )
        if "uncertainty_rad" not in answer:
            answer["uncertainty_rad"] = np.full(count, self._usual_error_rad)
        if "eye_state" not in answer:
            answer["eye_state"] = np.tile([1.0, 0, 0], (count, 1))
        return Predictions(answer["angles_rad"], answer["uncertainty_rad"], answer["eye_state"])

    def read(self, image: Pixels, sightings: Sightings, camera: Camera) -> list[Face]:
        """A `Face` for each sighting, in the same order."""
        intrinsics = camera.intrinsics(image.shape[1], image.shape[0])
        if not len(sightings.rows):
            return []
        poses = head_poses(sightings, intrinsics)
        faces, cameras = normalise_faces(image, intrinsics, poses, self.spec)
        answer = self.predict(faces)

        directions = cameras.to_camera(to_directions(answer.angles_rad))
        uncertainties_rad, eye_states = answer.uncertainty_rad.tolist(), answer.eye_state.tolist()
        box_indices = sightings.box_indices.tolist()

        found = []
        for row, seen in enumerate(sightings.rows.tolist()):
            rotation = poses.rotations[row]
            head = Head(poses.positions_mm[row], rotation, *head_angles_deg(rotation))
            status = _status(seen[BOX][2], degrees(hypot(*seen[TURN])), *eye_states[row][1:])
            gaze = None
            if status is Status.ok:
                direction, uncertainty_deg = directions[row], degrees(uncertainties_rad[row])
                angles_deg = pitch_yaw_deg(*direction.tolist())
                gaze = Gaze(head.position_mm.copy(), direction, *angles_deg, uncertainty_deg)
            box, landmarks = tuple(seen[BOX]), np.array(seen[LANDMARKS]).reshape(5, 2)
            box_index = None if box_indices[row] < 0 else box_indices[row]
            found.append(Face(box, landmarks, seen[SCORE], head, status, gaze, None, box_index))
        return found


def _status(width_px: float, turn_deg: float, closed: float, hidden: float) -> Status:
    if width_px < SMALLEST_READABLE_FACE_PX:
        return Status.too_small
    if turn_deg > WIDEST_READABLE_TURN_DEG:
        return Status.turned_away
    if hidden > _HIDDEN_CHANCE:
        return Status.eyes_hidden
    return Status.eyes_closed if closed + hidden > _CLOSED_CHANCE else Status.ok
