import numpy as np
import pytest

from gazesdk.geometry.directions import head_rotations, separation_deg, to_directions
from gazesdk.results import Gaze, Head
from gazesdk.tracking.smoothing import FaceSmoother

ORIGIN_MM = np.array([0, 0, 600.0])


def smoothed_deg(angles_deg, times_s):
    smoother, directions = FaceSmoother(), to_directions(np.radians(angles_deg))
    gazes = [
        smoother.gaze(time_s, Gaze(ORIGIN_MM, direction, 0, 0, 3), ORIGIN_MM)
        for direction, time_s in zip(directions, times_s, strict=True)
    ]
    result_deg = np.array([(gaze.pitch_deg, gaze.yaw_deg) for gaze in gazes])
    assert np.allclose(to_directions(np.radians(result_deg)), [gaze.direction for gaze in gazes])
    return result_deg


def noisy(angles_deg, noise_deg):
    return np.random.default_rng(0).normal(angles_deg, noise_deg)


@pytest.mark.parametrize("fps", [12, 30, 60])
@pytest.mark.parametrize("noise_deg", [0.2, 1, 3])
def test_jitter_is_at_most_half(fps, noise_deg):
    raw_deg = noisy(np.zeros((1000, 2)), noise_deg)
    assert smoothed_deg(raw_deg, np.arange(1000) / fps).std() < 0.5 * raw_deg.std()


@pytest.mark.parametrize("noise_deg", [0, 1, 3])
def test_a_20_degree_saccade_is_followed_within_two_frames(noise_deg):
    true_deg = np.zeros((40, 30, 2))
    true_deg[1::2, :, 1] = 20
    result_deg = smoothed_deg(noisy(true_deg.reshape(-1, 2), noise_deg), np.arange(1200) / 30)
    assert result_deg.reshape(40, 30, 2)[1::2, 1, 1].mean() > 18


def test_a_small_saccade_is_mostly_followed_within_a_fifth_of_a_second():
    true_deg = np.zeros((40, 30, 2))
    true_deg[1::2, :, 1] = 3
    result_deg = smoothed_deg(noisy(true_deg.reshape(-1, 2), 0.7), np.arange(1200) / 30)
    assert result_deg.reshape(40, 30, 2)[1::2, 5, 1].mean() > 0.75 * 3


@pytest.mark.parametrize("speed_deg_s", [3, 10, 30])
def test_smooth_pursuit_lags_little(speed_deg_s):
    times_s = np.arange(90) / 30
    true_deg = np.c_[times_s * 0, (times_s - 1.5) * speed_deg_s]
    result_deg = smoothed_deg(noisy(true_deg, 0.5), times_s)
    assert separation_deg(*to_directions(np.radians([result_deg, true_deg]))).mean() < 1.3


def test_the_past_fades_with_time_and_not_with_frames():
    angles_deg = np.array([(0, 0)] * 30 + [(0, 1)])
    times_s = np.arange(30) / 30
    assert smoothed_deg(angles_deg, [*times_s, 1])[-1, 1] < 0.2
    assert smoothed_deg(angles_deg, [*times_s, 2.2])[-1, 1] > 0.85


def test_the_head_is_smoothed_and_stays_consistent():
    rng, smoother, heads = np.random.default_rng(0), FaceSmoother(), []
    for frame in range(300):
        position_mm = np.array([0.6, 0, 0.8]) * rng.normal(700, 8)
        raw = Head(position_mm, np.eye(3), *rng.normal((20, -35, 10), 1))
        heads.append(smoother.head(frame / 30, raw))
    assert np.std([head.yaw_deg for head in heads]) < 0.5
    assert np.std([np.linalg.norm(head.position_mm) for head in heads]) < 4
    last = heads[-1]
    assert last.position_mm[0] / last.position_mm[2] == pytest.approx(0.75)
    expected = head_rotations(np.radians([last.pitch_deg, last.yaw_deg]), np.radians(last.roll_deg))
    assert last.rotation == pytest.approx(expected)
