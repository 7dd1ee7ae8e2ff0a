"""From a frame and the faces found in it to their gaze."""

from typing import NamedTuple

import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.backends import Backend
from gazesdk.bundle import Bundle
from gazesdk.face.finder import FaceFinder, Sightings
from gazesdk.face.pose import head_poses
from gazesdk.geometry.camera import Camera
from gazesdk.geometry.directions import head_roll_rad, to_angles_rad, to_directions, unit
from gazesdk.inputs import checked_image
from gazesdk.preprocess.encode import encode
from gazesdk.preprocess.warp import NormalisedFaces, normalise_faces
from gazesdk.results import Face, Gaze, Head, Status

SMALLEST_READABLE_FACE_PX = 18
WIDEST_READABLE_TURN_DEG = 72

_LEAST_FACING = np.cos(np.radians(WIDEST_READABLE_TURN_DEG))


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
        if not len(sightings.scores):
            return []
        poses = head_poses(sightings, intrinsics)
        faces, cameras = normalise_faces(image, intrinsics, poses, self.spec)
        answer = self.predict(faces)

        directions = np.empty((len(answer.angles_rad), 2, 3))
        directions[:, 0] = -poses.rotations[:, :, 2]
        directions[:, 1] = cameras.to_camera(to_directions(answer.angles_rad))
        angles_deg = np.degrees(to_angles_rad(directions)).tolist()
        rolls_deg = np.degrees(head_roll_rad(poses.rotations)).tolist()
        facings = (unit(poses.positions_mm) * poses.rotations[:, :, 2]).sum(1).tolist()
        uncertainties_deg = np.degrees(answer.uncertainty_rad).tolist()
        eye_states, scores = answer.eye_state.tolist(), sightings.scores.tolist()
        box_indices = sightings.box_indices.tolist()

        found = []
        for row, (x, y, width, height) in enumerate(sightings.boxes_px.tolist()):
            position_mm, (head_deg, gaze_deg) = poses.positions_mm[row], angles_deg[row]
            status = _status(width, facings[row], *eye_states[row])
            head = Head(position_mm, poses.rotations[row], head_deg[0], head_deg[1], rolls_deg[row])
            gaze = None
            if status is Status.ok:
                gaze = Gaze(
                    position_mm.copy(),
                    directions[row, 1],
                    gaze_deg[0],
                    gaze_deg[1],
                    uncertainties_deg[row],
                )
            found.append(
                Face(
                    box=(x, y, width, height),
                    landmarks=sightings.landmarks_px[row].copy(),
                    score=scores[row],
                    head=head,
                    status=status,
                    gaze=gaze,
                    box_index=None if box_indices[row] < 0 else box_indices[row],
                )
            )
        return found


def _status(width_px: float, facing: float, is_open: float, closed: float, hidden: float) -> Status:
    if width_px < SMALLEST_READABLE_FACE_PX:
        return Status.too_small
    if facing < _LEAST_FACING:
        return Status.turned_away
    if is_open >= max(closed, hidden):
        return Status.ok
    return Status.eyes_closed if closed > hidden else Status.eyes_hidden
