from itertools import islice

import numpy as np
import pytest

from gazesdk import Estimator
from gazesdk.geometry.directions import separation_deg
from gazesdk.media.sources import open_source


@pytest.fixture(scope="module")
def estimator():
    with Estimator(backend="cpu", threads=1) as estimator:
        yield estimator


def test_a_noisy_photograph_is_steadier_tracked_and_is_dropped_when_it_goes(estimator, astronaut):
    rng, tracker, single, tracked = np.random.default_rng(0), estimator.tracker(), [], []
    for frame in range(60):
        noisy = (
            (astronaut[:256] + rng.integers(-10, 11, (256, 512, 1))).clip(0, 255).astype(np.uint8)
        )
        single.append(estimator.estimate(noisy)[0].gaze.direction)
        tracked.append(tracker.update(noisy, frame / 30)[0].gaze.direction)
    single_deg, tracked_deg = (
        separation_deg(d, d.mean(0)).mean() for d in np.array([single, tracked])[:, 10:]
    )
    assert tracked_deg < single_deg / 2
    assert tracker.update(astronaut[256:], 2.0) == []


@pytest.mark.parametrize(
    ("clip", "people"),
    [("one_face.mp4", 1), ("far_face.mkv", 1), ("far_face_2.mkv", 1), ("two_people.mp4", 2)],
)
def test_one_id_for_each_person(estimator, shared_data, clip, people):
    tracker = estimator.tracker()
    with open_source(shared_data / "clips" / clip) as source:
        frames = [tracker.update(frame.image, frame.time_s) for frame in islice(source, 90)]
    assert len({face.track_id for faces in frames for face in faces}) == people
    assert np.mean([len(faces) == people for faces in frames]) > 0.9
