"""The entry points that take tables, with any shapes and numbers."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gazesdk import _native

FRAME = np.full((30, 40, 3), 90, np.uint8)


def tables(*sides, dtype=np.float64):
    """Mostly of the right shape, where None is a free side."""
    right = st.tuples(*(st.integers(0, 2) if side is None else st.just(side) for side in sides))
    return arrays(dtype, st.one_of(right, right, array_shapes(min_side=0, max_side=5)))


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except (TypeError, ValueError):
        return None


@given(
    tables(None, 4), tables(None, 7, 2, dtype="f4"), tables(None, dtype="f4"), tables(None, 8, 3)
)
def test_any_answers_give_a_row_a_place_or_an_error(places, geometry, scores, rays):
    if (rows := attempt(_native.sightings, places, geometry, scores)) is not None:
        assert len(rows) == len(places) == len(geometry) == len(scores)
        assert set(_native.distinct(rows, places, 2)) <= set(range(len(rows)))
        if poses := attempt(_native.head_poses, rows, rays):
            views = _native.Views((0, 0, 0), 600, True, np.ones((2, 4, 3)), [-1, 4])
            assert views.aim(*poses)[2].shape == (len(rows), 2, 4, 3)


@given(tables(1, 5, None, None, dtype="f4"), tables(None, 4))
def test_any_cells_give_proposals_best_first_or_an_error(cells, levels):
    if (rows := attempt(_native.proposals, cells, levels, 0.0)) is not None:
        assert rows[:, 4].tolist() == sorted(cells[:, 0][cells[:, 0] > 0].tolist(), reverse=True)


@given(tables(1, 4), st.floats())
def test_a_crop_at_any_place_holds_only_the_frames_pixels(places, mm_per_px):
    crops = np.full((1, 1, 8, 8), 90, np.uint8)
    attempt(_native.cut_crops, FRAME, places, mm_per_px, crops)
    assert (crops == 90).all()


@given(arrays(np.int64, (2, 4), elements=st.integers(-1, 9) | st.integers(-(2**63), 2**63 - 1)))
def test_a_pyramid_stays_inside_its_picture(parts):
    memory = np.zeros((30, 10), np.uint8)
    attempt(_native.shrink, FRAME, parts, memory[10:20])
    assert not memory[:10].any() and not memory[20:].any()


@pytest.mark.parametrize("size_px", [(1300, 700), (200, 170), (64, 50), (7, 1)])
def test_a_pyramids_level_is_the_picture_resized(astronaut, size_px):
    smooth = cv2.GaussianBlur(astronaut, (0, 0), 8)
    packed = np.zeros((size_px[1] + 2, size_px[0] + 3), np.uint8)
    _native.shrink(smooth, np.array([[3, 2, *size_px]]), packed)
    grey = cv2.cvtColor(smooth, cv2.COLOR_BGR2GRAY)
    expected = cv2.resize(grey, size_px, interpolation=cv2.INTER_AREA)
    assert np.abs(packed[2:, 3:].astype(int) - expected).mean() < (2 if size_px[1] > 1 else 30)
    assert not packed[:2].any() and not packed[:, :3].any()


def test_a_view_cannot_be_anchored_past_the_landmarks():
    with pytest.raises(ValueError, match="shapes"):
        _native.Views((0, 0, 0), 600, True, np.ones((1, 4, 3)), [5])
