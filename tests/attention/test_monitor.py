import numpy as np
import pytest

from gazesdk.attention import Cone, HeatMap, Monitor, Plane, Scene, Screen, Zone
from gazesdk.errors import GazeError

WALL = Scene(
    [Zone("left", Plane((200, 0, 0), (400, 400))), Zone("right", Plane((-200, 0, 0), (400, 400)))]
)
ROAD = Scene([Zone("road", Cone(0, 0, 15), away_s=2)])
LEFT, RIGHT, AHEAD, DOWN = (0, -15), (0, 15), (0, 0), (-40, 0)


@pytest.fixture
def play(face):
    """Plays (seconds, what) steps: angles, a status, or None for no face."""

    def run(scene, *steps, fps=30, only=None):
        monitor, events, frame = Monitor(scene), [], 0
        for duration_s, what in steps:
            for _ in range(round(duration_s * fps)):
                faces = [face(status=what) if isinstance(what, str) else face(what)] if what else []
                events += monitor.update(faces, frame / fps)
                frame += 1
        events += monitor.finish()
        return [event for event in events if only is None or event.kind in only.split()]

    return run


def brief(events):
    return [(str(e.kind), e.zone, round(e.start_s, 1), round(e.duration_s, 1)) for e in events]


@pytest.mark.parametrize("fps", [10, 30, 120])
def test_visits_have_their_true_times_at_any_frame_rate(play, fps):
    events = play(WALL, (2, LEFT), (0.5, RIGHT), (1, DOWN), fps=fps, only="enter dwell leave")
    assert [(str(event.kind), event.zone) for event in events] == [
        ("enter", "left"),
        ("dwell", "left"),
        ("leave", "left"),
        ("enter", "right"),
        ("leave", "right"),
    ]
    assert brief([events[1], events[2], events[4]]) == [
        ("dwell", "left", 0, 1),
        ("leave", "left", 0, 2),
        ("leave", "right", 2, 0.5),
    ]


@pytest.mark.parametrize(
    "border_deg", [0, np.degrees(np.arctan(400 / 600))], ids=["shared", "outer"]
)
def test_a_noisy_gaze_on_a_border_does_not_flicker(play, border_deg):
    yaws_deg = np.random.default_rng(0).normal(border_deg, 1, 900)
    assert (np.diff(yaws_deg > border_deg) != 0).sum() > 300
    events = play(WALL, *[(1 / 30, (0, yaw_deg)) for yaw_deg in yaws_deg], only="enter leave")
    assert [event.kind for event in events] == ["enter", "leave"]


def test_a_gaze_that_sweeps_across_a_zone_does_not_enter(play):
    assert not play(WALL, (1, DOWN), (0.1, LEFT), (1, DOWN), only="enter leave")


def test_a_blink_ends_neither_the_visit_nor_the_fixation(play):
    events = play(
        WALL, (1, LEFT), (0.3, "eyes_closed"), (1, LEFT), only="blink leave fixation eyes_closed"
    )
    assert brief(events) == [
        ("blink", None, 1, 0.3),
        ("leave", "left", 0, 2.3),
        ("fixation", None, 0, 2.3),
    ]


def test_fixations_have_their_angles_and_ignore_one_wild_frame(play):
    events = play(WALL, (0.5, LEFT), (1 / 30, DOWN), (0.5, LEFT), (0.4, (5, 8)), only="fixation")
    assert brief(events) == [("fixation", None, 0, 1), ("fixation", None, 1, 0.4)]
    assert (events[1].pitch_deg, events[1].yaw_deg) == pytest.approx((5, 8))


@pytest.mark.parametrize(
    ("what", "start", "end", "after_s"),
    [
        ("eyes_closed", "eyes_closed", "eyes_opened", 0.5),
        ("eyes_hidden", "eyes_hidden", "eyes_visible", 1),
        ("turned_away", "turned_away", "turned_back", 1),
        (None, "face_lost", "face_found", 0.5),
    ],
)
def test_alarms_are_timed_and_take_the_eyes_off_the_road(play, what, start, end, after_s):
    steps = (1, AHEAD), (2.2, what), (1, AHEAD)
    assert brief(play(ROAD, *steps, only=f"{start} {end} blink")) == [
        (start, None, 1, after_s),
        (end, None, 1, 2.2),
    ]
    assert brief(play(ROAD, *steps, only="leave away"))[:2] == [
        ("leave", "road", 0, 1),
        ("away", "road", 1, 2),
    ]


def test_a_flickering_status_cannot_dodge_the_alarm(play):
    flicker = [(0.2, "eyes_closed"), (1 / 30, AHEAD)] * 6
    assert len(play(ROAD, (1, AHEAD), *flicker, only="eyes_closed")) == 1


def test_a_sleeper_who_slumps_out_of_view_has_not_opened_their_eyes(play):
    events = play(
        ROAD,
        (1, AHEAD),
        (1, "eyes_closed"),
        (5, None),
        only="eyes_closed eyes_opened face_lost away gone",
    )
    assert [event.kind for event in events] == ["eyes_closed", "face_lost", "away", "gone"]


def test_a_camera_that_never_sees_anybody_raises_the_alarm_once(play):
    assert [(event.kind, event.track_id) for event in play(ROAD, (5, None))] == [
        ("face_lost", None)
    ]


def test_the_summary(play):
    steps = (2, LEFT), (1, RIGHT), (0.2, "eyes_closed"), (0.8, RIGHT), (1, LEFT), (4, None)
    (gone,) = play(WALL, *steps, only="gone")
    summary = gone.summary
    assert (summary.seen_s, summary.gaze_s, summary.eyes_closed_s) == pytest.approx(
        (5, 4.8, 0.2), abs=0.04
    )
    assert (summary.blinks, summary.fixations) == (1, 3)
    left, right = summary.zones["left"], summary.zones["right"]
    assert (left.visits, left.total_s, left.longest_s, left.first_s) == pytest.approx((2, 3, 2, 0))
    assert (right.visits, right.total_s, right.first_s) == pytest.approx((1, 2, 2))


def test_people_are_kept_apart_and_forgotten(face):
    monitor = Monitor(WALL)
    for frame in range(30):
        monitor.update([face(LEFT, track_id=7), face(RIGHT, track_id=9)], frame / 30)
    assert (monitor.zones(7), monitor.zones(9), monitor.zones(3)) == (["left"], ["right"], [])
    for frame in range(30, 150):
        monitor.update([face(RIGHT, track_id=9)], frame / 30)
    assert [summary.track_id for summary in monitor.summaries()] == [9]


@pytest.mark.parametrize("resumes_s", [3600, -50], ids=["gap", "rewind"])
def test_unwatched_time_is_not_counted(face, resumes_s):
    monitor, times_s = Monitor(WALL), np.arange(16) / 30
    events = [
        e for t in [*times_s, *(times_s + resumes_s)] for e in monitor.update([face(LEFT)], t)
    ]
    leaves = [event.duration_s for event in events + monitor.finish() if event.kind == "leave"]
    assert leaves == pytest.approx([0.5, 0.5])


def test_faces_without_ids_and_bad_times_are_refused(face):
    with pytest.raises(GazeError, match="track_id"):
        Monitor().update([face(track_id=None)], 0)
    with pytest.raises(GazeError, match="time stamp"):
        Monitor().update([], float("nan"))


@pytest.mark.parametrize(
    ("scene", "look", "where"),
    [
        (Scene(screen=Screen(24)), (-8, 12), (0.74, 0.255)),
        (WALL, (9.46, 0), (0.5, 0.32)),
        (ROAD, (25, -45), (0.25, 0.25)),
    ],
    ids=["screen", "wall", "directions"],
)
def test_the_heat_is_where_they_looked(face, scene, look, where):
    heat_map = HeatMap(scene)
    assert heat_map.picture().any()
    for frame in range(41):
        heat_map.update([face(look if frame <= 30 else (0, 120))], frame / 10)
    assert (heat_map.seconds.sum(), heat_map.elsewhere_s) == pytest.approx((3, 1))
    picture = heat_map.picture()[:-36].astype(int)
    rows, columns = np.nonzero(picture[..., 1] - picture[..., 0] > 100)
    assert (columns.mean() / picture.shape[1], rows.mean() / picture.shape[0]) == pytest.approx(
        where, abs=0.01
    )
