"""The cascade: the detector proposes, and the follower verifies, aligns and follows."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from gazesdk.arrays import Floats, Pixels, Tensors
from gazesdk.face.boxes import checked_boxes, holding_boxes
from gazesdk.face.detector import propose
from gazesdk.face.follower import cut_crops, read_answers
from gazesdk.face.sightings import FACE_WIDTH_MM, NO_SIGHTINGS, Places, Sightings, places_of

__all__ = ["KEEP_SCORE", "FaceFinder", "Sightings"]

# Weak proposals are mostly clutter and would double the time, so they get a look only where no
# face has been found.
STRONG_LOGIT, WEAK_LOGIT = -0.6, -1.5
ACCEPT_SCORE = 0.95  # for a new face
KEEP_SCORE = 0.4  # for one that is being followed

# A first look may be off the mark, so it takes less to be looked at again.
_LOOK_AGAIN_SCORES = 0.1, 0.4, 0.4
_SETTLED_MM = 5.0
_DEFAULT_MIN_FACE_PX, _FACES_A_SIDE = 24, 20
_BOX_MARGIN = 0.3  # of a box's shorter side
# Two places are one face within this share of the larger one's width.
_SAME_FACE_WIDTHS = 0.45
_SAME_PROPOSAL_ZOOM = 2.0


class Network(Protocol):
    def run(self, inputs: Tensors) -> Tensors: ...


class FaceFinder:
    """Keeps no state. Pictures are uint8, BGR or grey."""

    def __init__(self, detector: Network, follower: Network, min_face_px: float | None) -> None:
        self._detector, self._follower, self._min_face_px = detector, follower, min_face_px

    def find(
        self, image: Pixels, boxes: ArrayLike | None = None, known: Sightings | None = None
    ) -> Sightings:
        """The faces in the picture, or in its `boxes`, other than the `known` ones."""
        boxes_px = None if boxes is None else checked_boxes(boxes)
        places, logits = (
            self._propose(image) if boxes_px is None else self._propose_in(image, boxes_px)
        )
        taken = None if known is None else places_of(known)
        found = self._verify(image, places.select(logits > STRONG_LOGIT), taken)
        if known is None and not len(found.scores):
            found = self._verify(image, places.select(logits <= STRONG_LOGIT), None)
        if boxes_px is None:
            return found
        indices = holding_boxes(found.boxes_px, boxes_px)
        return found._replace(box_indices=indices).select(indices >= 0)

    def follow(self, image: Pixels, sightings: Sightings) -> Sightings:
        """The same faces in a new frame. Those that score under `KEEP_SCORE` are lost."""
        return self._look(image, places_of(sightings), sightings.box_indices)

    def _look(self, image: Pixels, places: Places, box_indices: Floats) -> Sightings:
        answers = self._follower.run({"crops": cut_crops(image, places)})
        return read_answers(answers, places, box_indices)

    def _propose(self, image: Pixels) -> tuple[Places, Floats]:
        longer_px = max(image.shape[:2])
        min_face_px = self._min_face_px or max(_DEFAULT_MIN_FACE_PX, longer_px / _FACES_A_SIDE)
        return propose(self._detector.run, image, min_face_px, WEAK_LOGIT)

    def _propose_in(self, image: Pixels, boxes_px: Floats) -> tuple[Places, Floats]:
        batches = [(*places_of(NO_SIGHTINGS), np.empty(0))]
        for x, y, width, height in boxes_px.tolist():
            margin_px = _BOX_MARGIN * min(width, height)
            left, top = max(round(x - margin_px), 0), max(round(y - margin_px), 0)
            right, bottom = (
                max(round(x + width + margin_px), 0),
                max(round(y + height + margin_px), 0),
            )
            if (part := image[top:bottom, left:right]).size:
                (centres_px, axes), logits = self._propose(part)
                batches.append((centres_px + complex(left, top), axes, logits))
        centres_px, axes, logits = map(np.concatenate, zip(*batches, strict=True))
        return Places(centres_px, axes), logits

    def _verify(self, image: Pixels, places: Places, taken: Places | None) -> Sightings:
        """Look, move the crop, and look again until it stays where it is."""
        settled, places = [], places.select(_distinct(places, taken, _SAME_PROPOSAL_ZOOM))
        for look, least_score in enumerate((*_LOOK_AGAIN_SCORES, np.inf)):
            if not len(places.axes):
                break
            seen = self._look(image, places, np.full(len(places.axes), -1))
            moved = places_of(seen)
            moves_px = np.abs(moved.centres_px - places.centres_px)
            moves_px += np.abs(moved.axes - places.axes) * (FACE_WIDTH_MM / 2)
            again = (seen.scores >= least_score) & (
                (moves_px > _SETTLED_MM * seen.px_per_mm) | (look == 0)
            )
            if (accepted := ~again & (seen.scores >= ACCEPT_SCORE)).any():
                settled.append(seen.select(accepted))
            places = moved.select(again)
            if len(places.axes) > 1:
                places = places.select(_distinct(places, taken, _SAME_PROPOSAL_ZOOM))
        found = Sightings.join(settled)
        if len(found.scores) > 1:
            found = found.select(np.argsort(-found.scores))
        return found.select(_distinct(places_of(found), taken, np.inf))


def _distinct(places: Places, taken: Places | None, zoom: float) -> Floats:
    """The indices of places that lie on no `taken` face, nor on an earlier place of a like size."""
    sizes = np.abs(places.axes)
    free = np.ones(len(sizes), bool)

    def apart(centres_px: Floats, other_sizes: Floats) -> Floats:
        reach_px = np.maximum(sizes, other_sizes) * (FACE_WIDTH_MM * _SAME_FACE_WIDTHS)
        return np.abs(places.centres_px - centres_px) > reach_px

    if taken is not None:
        free &= apart(taken.centres_px[:, None], np.abs(taken.axes)[:, None]).all(0)
    kept = []
    while free.any():
        kept.append(index := free.argmax())
        unlike = np.abs(np.log(sizes / sizes[index])) > np.log(zoom)
        free &= apart(places.centres_px[index], sizes[index]) | unlike
    return np.array(kept, int)
