"""The state of one video: who is where, and how their gaze has moved."""

from __future__ import annotations

import os
import threading
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from gazesdk.attention.profile import Profile
from gazesdk.clock import MEMORY_S, Clock
from gazesdk.errors import GazeError, InputError
from gazesdk.face.boxes import checked_boxes, holding_boxes
from gazesdk.face.finder import KEEP_SCORE, Sightings
from gazesdk.face.sightings import NO_SIGHTINGS
from gazesdk.results import Face
from gazesdk.tracking.identities import Identities, Track, close_pairs, glimpse

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from gazesdk.arrays import Floats, Pixels
    from gazesdk.geometry.camera import Camera
    from gazesdk.pipeline import Pipeline

# Just under 0.2 s, so that rounded time stamps do not put a search off by a frame.
_SEARCH_EVERY_S = 0.195
# Distances between two boxes' centres, in face sizes.
_SAME_FACE_SIZES, _OVERLAP_SIZES = 0.35, 1.0


class Tracker:
    """Follows the faces of one video. Get one from `Estimator.tracker`.

    A `profile` is personal, so it corrects the largest face only.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        camera: Camera,
        profile: Profile | str | os.PathLike[str] | None = None,
    ) -> None:
        if isinstance(profile, str | os.PathLike):
            profile = Profile.load(profile, gaze_hash=pipeline.gaze_hash)
        elif isinstance(profile, Profile):
            profile.check_model(pipeline.gaze_hash)
        elif profile is not None:
            raise InputError(f"got a {type(profile).__name__}; expected a Profile or its path")
        self._pipeline, self._camera, self._profile = pipeline, camera, profile
        self._busy = threading.Lock()
        self.reset()

    def reset(self) -> None:
        """Forget everybody, for another video. Ids start again at 1."""
        self._clock, self._identities = Clock(), Identities()
        self._sightings = NO_SIGHTINGS  # a row for each of the tracks
        self._tracks: list[Track] = []
        self._shape: tuple[int, ...] = ()
        self._search_s = -inf
        self._empty_boxes = 0

    def update(self, frame: Pixels, time_s: float, *, boxes: ArrayLike | None = None) -> list[Face]:
        """The faces in the video's next frame, largest first, with steady ids and smoothed.

        With `boxes`, as in `Estimator.estimate`, only faces inside them are reported.
        """
        if not self._busy.acquire(blocking=False):
            raise GazeError(
                "another thread is updating this tracker; give each video its own, "
                "from estimator.tracker()"
            )
        try:
            return self._update(frame, time_s, boxes)
        finally:
            self._busy.release()

    def _update(self, frame: Pixels, time_s: float, boxes: ArrayLike | None) -> list[Face]:
        image = self._pipeline.prepare(frame)
        boxes_px = None if boxes is None else checked_boxes(boxes)
        shape = image.shape[:2]
        if shape != self._shape:
            self._camera.intrinsics(shape[1], shape[0])  # refuses before anything has changed
        now_s = self._clock.advance(time_s)
        if shape != self._shape or self._clock.rewound:
            self._cut(shape)
        if self._tracks:
            self._follow(image)
        if boxes_px is not None:
            self._keep_within(boxes_px)
        if now_s >= self._search_s:
            self._search(image, boxes_px)
        if not self._tracks:
            return []

        faces = self._pipeline.read(image, self._sightings, self._camera)
        pairs = list(zip(faces, self._tracks, strict=True))
        if len(pairs) > 1:
            pairs.sort(key=lambda pair: -pair[0].box[2] * pair[0].box[3])
        steady, profile = [], self._profile
        for face, track in pairs:
            head, gaze = track.smoother.head(now_s, face.head), face.gaze
            if gaze is not None:
                gaze = track.smoother.gaze(now_s, gaze, head.position_mm)
                if profile is not None:
                    gaze = profile.correct(gaze, head)
            profile = None
            steady.append(
                Face(
                    face.box,
                    face.landmarks,
                    face.score,
                    head,
                    face.status,
                    gaze,
                    track.id,
                    face.box_index,
                )
            )
        return steady

    def _cut(self, shape: tuple[int, ...]) -> None:
        """After a seek or a change of size, everybody has to be found and recognised again."""
        self._keep([])
        for track in self._identities.lost:
            track.rescale(shape[1] / self._shape[1], shape[0] / self._shape[0])
        self._shape, self._search_s = shape, -inf

    def _follow(self, image: Pixels) -> None:
        self._sightings = self._pipeline.finder.follow(image, self._sightings)
        scores = self._sightings.scores.tolist()
        rows = [row for row, score in enumerate(scores) if score >= KEEP_SCORE]
        if len(rows) < len(scores):
            self._keep(rows)
            self._search_s = -inf  # it may only have moved faster than the follower reaches
        if len(rows) > 1:
            self._part_merged(image, self._sightings)

    def _part_merged(self, image: Pixels, sightings: Sightings) -> None:
        """When people cross, both tracks can end on the face in front. Decide whose it is."""
        pairs = close_pairs(sightings.boxes_px.tolist(), _SAME_FACE_SIZES)
        if not pairs:
            return
        merged = {row for pair in pairs for row in pair}
        doubles = {min(pair, key=sightings.scores.__getitem__) for pair in pairs}
        self._keep([row for row in range(len(self._tracks)) if row not in merged])
        self._admit(image, sightings.select(np.array(sorted(merged - doubles))))

    def _keep_within(self, boxes_px: Floats) -> None:
        """Give each face the caller's box that holds it, and let go of those that have none."""
        if self._tracks:
            indices = holding_boxes(self._sightings.boxes_px, boxes_px)
            self._sightings = self._sightings._replace(box_indices=indices)
            self._keep(np.flatnonzero(indices >= 0).tolist())
        empty_boxes = len(boxes_px) - len(self._tracks)
        if empty_boxes > self._empty_boxes:
            self._search_s = -inf
        self._empty_boxes = empty_boxes

    def _search(self, image: Pixels, boxes_px: Floats | None) -> None:
        now_s = self._clock.now_s
        self._search_s = now_s + _SEARCH_EVERY_S
        if self._tracks:
            boxes = self._sightings.boxes_px.tolist()
            crowded = {row for pair in close_pairs(boxes, _OVERLAP_SIZES) for row in pair}
            for row, track in enumerate(self._tracks):
                # Overlapping faces pull each other's boxes about, so older glimpses say more.
                if row not in crowded or now_s - track.last.time_s > MEMORY_S:
                    track.remember(glimpse(image, boxes[row], now_s))
        self._admit(image, self._pipeline.finder.find(image, boxes_px, self._sightings))
        if boxes_px is not None:
            self._empty_boxes = len(boxes_px) - len(self._tracks)

    def _admit(self, image: Pixels, found: Sightings) -> None:
        if not len(found.rows):
            return
        now_s = self._clock.now_s
        glimpses = [glimpse(image, box, now_s) for box in found.boxes_px.tolist()]
        self._tracks += self._identities.identify(glimpses, now_s)
        self._sightings = Sightings.join([self._sightings, found])

    def _keep(self, rows: list[int]) -> None:
        if len(rows) == len(self._tracks):
            return
        for row, track in enumerate(self._tracks):
            if row not in rows:
                self._identities.lose(track, self._clock.now_s)
        self._tracks = [self._tracks[row] for row in rows]
        self._sightings = self._sightings.select(rows)
