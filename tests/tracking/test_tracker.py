"""The tracker's logic, on a stage of coloured squares that stands in for the networks."""

import gc
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

from gazesdk import Camera, Face, Gaze, GazeError, Head, Status, Tracker
from gazesdk.attention.profile import Correction, Profile, Report
from gazesdk.face.sightings import NO_SIGHTINGS, Sightings
from gazesdk.inputs import checked_image


@dataclass
class Actor:
    x: float
    y: float = 60
    size: float = 40
    grey: int = 200


def sightings_of(actors, scores=1.0, box_indices=-1):
    boxes_px = [(a.x - a.size / 2, a.y - a.size / 2, a.size, a.size) for a in actors]
    seen = Sightings(
        np.zeros((len(actors), NO_SIGHTINGS.rows.shape[1])), np.zeros(len(actors), int)
    )
    seen.scores[:], seen.box_indices[:] = scores, box_indices
    seen.boxes_px[:] = np.reshape(boxes_px, (-1, 4))
    return seen


class Stage:
    """Pipeline and finder in one. Like the real follower, it takes the nearest visible face."""

    gaze_hash = "abc"
    prepare = staticmethod(checked_image)

    def __init__(self, camera=None, profile=None):
        self.finder, self.calls, self.visible = self, Counter(), []
        self.tracker = Tracker(self, camera or Camera(), profile)

    def show(self, actors, time_s, shape=(120, 480), **options):
        """Later actors stand in front."""
        frame = np.full(shape, 20, np.uint8)
        for actor in actors:
            left, top = round(actor.x - actor.size / 2), round(actor.y - actor.size / 2)
            frame[top : top + round(actor.size), max(left, 0) : left + round(actor.size)] = (
                actor.grey
            )
        self.visible = [
            actor
            for index, actor in enumerate(actors)
            if all(abs(actor.x - front.x) > 0.6 * front.size for front in actors[index + 1 :])
        ]
        return self.tracker.update(frame, time_s, **options)

    def ids(self, actors, time_s, **options):
        """Each actor's id, or None."""
        faces = self.show(actors, time_s, **options)
        found = {face.box[0]: face.track_id for face in faces}
        assert len(found) == len(faces)
        return [found.get(a.x - a.size / 2) if a in self.visible else None for a in actors]

    def _near(self, box):
        near = [(abs(a.x - box[0] - box[2] / 2), index) for index, a in enumerate(self.visible)]
        return self.visible[min(near)[1]] if near and min(near)[0] < 0.8 * box[2] else None

    def follow(self, image, sightings):
        self.calls["follow"] += 1
        actors = [self._near(box) for box in sightings.boxes_px]
        scores = [actor is not None for actor in actors]
        return sightings_of([actor or Actor(0) for actor in actors], scores, sightings.box_indices)

    def find(self, image, boxes=None, known=None):
        self.calls["find"] += 1
        held = [] if known is None else [self._near(box) for box in known.boxes_px]
        actors = [actor for actor in self.visible if actor not in held]
        if boxes is None:
            return sightings_of(actors)
        pairs = [(a, i) for a in actors for i, box in enumerate(boxes) if 0 < a.x - box[0] < box[2]]
        return sightings_of([actor for actor, _ in pairs], 1, [index for _, index in pairs])

    def read(self, image, sightings, camera):
        self.calls["read"] += 1
        head = Head(np.array([0, 0, 600.0]), np.eye(3), 0, 0, 0)
        gaze = Gaze(head.position_mm, np.array([0, 0, -1.0]), 0, 0, 3)
        return [
            Face(
                tuple(box),
                np.zeros((5, 2)),
                1,
                head,
                Status.ok,
                gaze,
                None,
                None if index < 0 else index,
            )
            for box, index in zip(sightings.boxes_px.tolist(), sightings.box_indices, strict=True)
        ]


def test_a_frame_costs_one_follow_and_one_read_and_a_sixth_of_a_search():
    stage = Stage()
    assert all(stage.ids([Actor(100 + frame)], frame / 30) == [1] for frame in range(60))
    assert stage.calls == {"follow": 59, "read": 60, "find": 10}


@pytest.mark.parametrize("fps", [5, 12, 25, 29.97, 60])
def test_a_newcomer_is_found_within_a_fifth_of_a_second(fps):
    for arrives in range(1, 14):
        stage, frame = Stage(), 0
        while stage.ids([Actor(100), Actor(300)][: 1 + (frame >= arrives)], frame / fps) != [1, 2]:
            frame += 1
            assert (frame - arrives) / fps < 0.2


@pytest.mark.parametrize(("hidden_s", "grey", "track_id"), [(1, 200, 1), (3, 200, 2), (1, 40, 2)])
def test_an_id_lasts_through_a_short_absence_of_the_same_face(hidden_s, grey, track_id):
    stage = Stage()
    stage.show([Actor(100)], 0)
    assert not any(stage.show([], frame / 10) for frame in range(1, hidden_s * 10))
    assert stage.ids([Actor(110, grey=grey)], hidden_s + 0.2) == [track_id]


def test_a_face_that_outruns_the_follower_is_kept_without_a_gap():
    stage = Stage()
    assert [stage.ids([Actor(x)], frame / 30) for frame, x in enumerate([100, 100, 145])] == [
        [1]
    ] * 3


@pytest.mark.parametrize("speeds_px_s", [(80, -80), (160, -160), (120, 0), (0, -120), (140, 60)])
@pytest.mark.parametrize("first_in_front", [False, True])
def test_two_alike_faces_cross_without_a_swap(speeds_px_s, first_in_front):
    stage, seen = Stage(), []
    for frame in range(75):
        time_s = frame / 30
        actors = [
            Actor(240 + speed * (time_s - 1.27), grey=200 + index)
            for index, speed in enumerate(speeds_px_s)
        ]
        seen.append(stage.ids(actors[:: -1 if first_in_front else 1], time_s))
    assert seen[0] == seen[-1] == [1, 2]
    assert {front for _, front in seen} == {2} and {back for back, _ in seen} == {1, None}


@pytest.mark.parametrize(
    "times_s",
    [[5] * 12, range(12, 0, -1), [0, 1e12, *range(10)], np.arange(12) * 60.0, np.arange(12) / -30],
    ids=["repeats", "rewinds", "wild", "time lapse", "creeps back"],
)
def test_any_time_stamps_keep_ids_and_find_newcomers(times_s):
    stage = Stage()
    for frame, time_s in enumerate(times_s):
        ids = stage.ids([Actor(100), Actor(300)][: 1 + (frame > 3)], time_s)
        assert ids[0] == 1
    assert ids == [1, 2]


@pytest.mark.parametrize("time_s", [float("nan"), float("inf"), None, "3"])
def test_a_bad_time_stamp_is_refused_and_changes_nothing(time_s):
    stage = Stage()
    stage.show([Actor(100)], 0)
    with pytest.raises(GazeError, match="time stamp"):
        stage.show([Actor(100)], time_s)
    assert stage.ids([Actor(100)], 0.03) == [1]


def test_ids_last_through_a_change_of_frame_size():
    stage = Stage()
    assert stage.ids([Actor(100), Actor(200)], 0) == [1, 2]
    assert stage.ids([Actor(400, 120, 80), Actor(200, 120, 80)], 0.03, shape=(240, 960)) == [2, 1]


def test_a_frame_of_another_shape_than_the_cameras_is_refused_even_if_empty():
    stage = Stage(Camera([[400, 0, 240], [0, 400, 60], [0, 0, 1]], size_px=(480, 120)))
    with pytest.raises(GazeError, match="calibrated at 480 x 120"):
        stage.show([], 0, shape=(120, 120))


def test_the_callers_boxes_choose_the_faces_in_every_frame():
    stage, actors = Stage(), [Actor(100, size=50), Actor(300)]
    left, right = (50, 0, 100, 120), (250, 0, 100, 120)
    answers = [
        [(face.track_id, face.box_index) for face in stage.show(actors, frame / 30, boxes=boxes)]
        for frame, boxes in enumerate([[left], [right, left], [left, right], [right], []])
    ]
    assert answers == [[(1, 0)], [(1, 1), (2, 0)], [(1, 0), (2, 1)], [(2, 0)], []]


def test_reset_forgets_everybody():
    stage = Stage()
    stage.show([Actor(100), Actor(300)], 0)
    stage.tracker.reset()
    assert stage.ids([Actor(300)], 0) == [1]


def profile_for(gaze_hash):
    correction = Correction((2, -3), ((0, 0), (0, 0)), (0, 0), (0, 0))
    return Profile(1, gaze_hash, correction, 3, Report(5, 1, 1.5, 9, 0, 90, 0))


def test_a_profile_corrects_the_largest_face_only(tmp_path):
    profile_for("abc").save(tmp_path / "me.json")
    faces = Stage(profile=tmp_path / "me.json").show([Actor(100), Actor(300, size=60)], 0)
    gazes = [(f.gaze.pitch_deg, f.gaze.yaw_deg, f.gaze.uncertainty_deg) for f in faces]
    assert faces[0].box[2] == 60 and np.allclose(gazes, [(2, -3, 1.5), (0, 0, 3)])


def test_a_profile_of_another_model_is_refused_by_name(tmp_path):
    profile_for("other").save(tmp_path / "me.json")
    with pytest.raises(GazeError, match=r"me\.json.*calibrate again"):
        Stage(profile=tmp_path / "me.json")


def test_memory_is_flat_while_people_come_and_go():
    stage, blocks, last_id = Stage(), [], 0
    for frame in range(3000):
        actors = [Actor(60 + 90 * (frame // 4 % 5))] if frame % 4 < 2 else []
        last_id = max([last_id, *stage.ids(actors, frame * 1.5)])
        if frame in (500, 2999):
            gc.collect()
            blocks.append(sys.getallocatedblocks())
    assert last_id > 700 and blocks[1] - blocks[0] < 300


def test_a_tracker_in_use_refuses_a_second_thread_and_goes_on():
    stage = Stage()
    find = stage.find

    def find_while_another_thread_updates(*arguments):
        with ThreadPoolExecutor() as pool, pytest.raises(GazeError, match="another thread"):
            pool.submit(stage.tracker.update, np.zeros((120, 480), np.uint8), 5).result()
        return find(*arguments)

    stage.find = find_while_another_thread_updates
    assert stage.ids([Actor(100)], 0) == stage.ids([Actor(102)], 0.03) == [1]
    assert stage.calls["find"] == 1
