"""The cascade: the detector proposes, and the follower verifies, aligns and follows."""

from math import hypot, inf
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from gazesdk._native import FACE_WIDTH_MM, distinct
from gazesdk.arrays import Floats, Pixels, Tensors
from gazesdk.face.boxes import checked_boxes, holding_boxes
from gazesdk.face.detector import propose
from gazesdk.face.follower import look
from gazesdk.face.sightings import NO_SIGHTINGS, SCORE, Places, Sightings

__all__ = ["KEEP_SCORE", "FaceFinder", "Sightings"]

# Weak proposals are mostly clutter and would double the time, so they get a look only where no
# face has been found.
STRONG_LOGIT, WEAK_LOGIT = 0.0, -1.5
SURE_LOGIT, _MOST_SECOND_CHANCES = 2.0, 6
ACCEPT_SCORE = 0.99  # for a new face
KEEP_SCORE = 0.4  # for one that is being followed

# A first look may be off the mark, so it takes less to be looked at again.
_LOOK_AGAIN_SCORES = 0.1, 0.4, 0.4, inf
_SETTLED_MM = 5.0
_DEFAULT_MIN_FACE_PX, _FACES_A_SIDE = 24, 20
_BOX_MARGIN = 0.3  # of a box's shorter side
_SAME_PROPOSAL_ZOOM = 2.0


class Network(Protocol):
    def run(self, inputs: Tensors) -> Tensors: ...


class FaceFinder:
    """Keeps no state. Pictures are uint8, BGR or grey."""

    def __init__(self, detector: Network, follower: Network, min_face_px: float | None) -> None:
        self._detector, self._follower, self._min_face_px = detector, follower, min_face_px

    def find(
        self, image: Pixels, boxes: ArrayLike | None = None, known: Sightings = NO_SIGHTINGS
    ) -> Sightings:
        """The faces in the picture, or in its `boxes`, other than the `known` ones."""
        boxes_px = None if boxes is None else checked_boxes(boxes)
        places = self._propose(image) if boxes_px is None else self._propose_in(image, boxes_px)
        rows = self._faces_among(image, places, known.rows)
        found = Sightings(rows, np.array([-1] * len(rows), int))
        if boxes_px is None:
            return found
        indices = holding_boxes(found.boxes_px, boxes_px)
        return Sightings(rows, indices).select(indices >= 0)

    def follow(self, image: Pixels, sightings: Sightings) -> Sightings:
        """The same faces in a new frame. Those that score under `KEEP_SCORE` are lost."""
        return Sightings(look(self._follower.run, image, sightings.rows), sightings.box_indices)

    def _propose(self, image: Pixels) -> Places:
        longer_px = max(image.shape[:2])
        min_face_px = self._min_face_px or max(_DEFAULT_MIN_FACE_PX, longer_px / _FACES_A_SIDE)
        return propose(self._detector.run, image, min_face_px, WEAK_LOGIT)

    def _propose_in(self, image: Pixels, boxes_px: Floats) -> Places:
        batches = [np.empty((0, SCORE + 1))]
        for x, y, width, height in boxes_px.tolist():
            margin_px = _BOX_MARGIN * min(width, height)
            left, top = max(round(x - margin_px), 0), max(round(y - margin_px), 0)
            right, bottom = (
                max(round(x + width + margin_px), 0),
                max(round(y + height + margin_px), 0),
            )
            if (part := image[top:bottom, left:right]).size:
                batches.append(self._propose(part))
                batches[-1][:, :2] += left, top
        proposals = np.concatenate(batches)
        return proposals[np.argsort(-proposals[:, SCORE])]

    def _faces_among(self, image: Pixels, proposals: Places, taken: Places) -> Floats:
        """`proposals` come best first."""
        strong = proposals[proposals[:, SCORE] > STRONG_LOGIT]
        rows = self._verify(image, _thinned(strong, taken), taken)
        faces = np.concatenate([taken, rows])
        left = _thinned(strong, faces, zoom=1)
        if len(left) > 1 and left[0, SCORE] > SURE_LOGIT:
            # In a profile, the best proposal may lie on the ear and hide the right one.
            second = self._verify(image, left[1:_MOST_SECOND_CHANCES], faces)
            rows = np.concatenate([rows, second])
        if len(rows) or len(taken):
            return rows
        return self._verify(image, _thinned(proposals[len(strong) :], taken), taken)

    def _verify(self, image: Pixels, places: Places, taken: Places) -> Floats:
        """Look, move the crop, and look again until it stays where it is."""
        settled = []
        for number, least_score in enumerate(_LOOK_AGAIN_SCORES):
            if not len(places):
                break
            seen, again = look(self._follower.run, image, places), []
            for before, after in zip(places.tolist(), seen.tolist(), strict=True):
                if after[SCORE] >= least_score and (number == 0 or _has_moved(before, after)):
                    again.append(after)
                elif after[SCORE] >= ACCEPT_SCORE:
                    settled.append(after)
            places = _thinned(_best_first(again), taken)
        return _thinned(_best_first(settled), taken, inf)


def _best_first(rows: list[list[float]]) -> Floats:
    return np.array(sorted(rows, key=lambda row: -row[SCORE])) if rows else NO_SIGHTINGS.rows


def _thinned(places: Places, taken: Places, zoom: float = _SAME_PROPOSAL_ZOOM) -> Places:
    return places.take(distinct(places, taken, zoom), 0) if len(places) else places


def _has_moved(before: list[float], after: list[float]) -> bool:
    move_px = hypot(after[0] - before[0], after[1] - before[1])
    move_px += hypot(after[2] - before[2], after[3] - before[3]) * (FACE_WIDTH_MM / 2)
    return move_px > _SETTLED_MM * hypot(after[2], after[3])
