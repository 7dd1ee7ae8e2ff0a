from dataclasses import replace

import cv2
import numpy as np
import pytest

from gazesdk.geometry.directions import head_rotations, to_directions
from training.default_gaze.network import SPEC
from training.synthetic.canvas import over
from training.synthetic.examples import augmented_example, clean_example
from training.synthetic.face_set import SIDE_PX, TRUTH, FaceSet, framing
from training.synthetic.moments import Light, Moment
from training.synthetic.people import Person
from training.synthetic.renderer import Renderer

POSITION_MM = np.array([0, 0, 800.0])
CLOSE_UP = np.array([[3200, 0, 255.5], [0, 3200, 127.5], [0, 0, 1]])  # 4 px a millimetre
BRIGHT_PUPILS = Light(glint=0, pupil_grey=1, lid_shadow=0, socket_shade=0)


@pytest.fixture(scope="module")
def renderer(shared_data):
    return Renderer(shared_data)


@pytest.fixture(scope="module")
def person(renderer):
    return Person(np.zeros(100), renderer.skins.drawn(), lash_density=0)


def moment(gaze_deg, head_deg=(0, 0), roll_deg=0, **more):
    rotation = head_rotations(np.radians(head_deg), np.radians(roll_deg))
    return Moment(
        rotation, POSITION_MM, POSITION_MM + 1e5 * to_directions(np.radians(gaze_deg)), **more
    )


def pupils(render):
    return render.layer[..., :3].min(2) > 230


def mean_pupil_px(render):
    return np.mean([np.argwhere(side).mean(0) for side in np.hsplit(pupils(render), 2)], 0)


@pytest.mark.parametrize("gaze_deg", [(10, 0), (-8, 0), (0, 20), (0, -20)])
def test_the_pupils_move_as_the_label_says(renderer, person, gaze_deg):
    ahead, turned = (
        renderer.render(person, moment(angles, light=BRIGHT_PUPILS), CLOSE_UP, (512, 256))
        for angles in ((0, 0), gaze_deg)
    )
    moved_px = mean_pupil_px(turned) - mean_pupil_px(ahead)
    assert moved_px[::-1] == pytest.approx(4 * person.iris_reach_mm * turned.direction[:2], abs=0.8)


def test_lids_follow_the_eyes_and_a_blink_shuts_them(renderer, person):
    up, ahead, down, shut = (
        renderer.render(
            person, moment((pitch, 0), blink=blink, light=BRIGHT_PUPILS), CLOSE_UP, (512, 256)
        )
        for pitch, blink in ((15, 0), (0, 0), (-20, 0), (0, 1))
    )
    assert up.lid_gap_mm > ahead.lid_gap_mm > down.lid_gap_mm > 3 > shut.lid_gap_mm
    assert pupils(shut).sum() < 0.05 * pupils(ahead).sum()


def test_a_personal_offset_moves_the_eyes_but_not_the_label(renderer, person):
    offset = replace(person, eye_offset_deg=(0, 5))
    looking = renderer.render(offset, moment((0, 0)), CLOSE_UP, (512, 256))
    seeming = renderer.render(person, moment((0, 5)), CLOSE_UP, (512, 256))
    assert looking.direction == pytest.approx((0, 0, -1))
    assert np.abs(looking.layer.astype(int) - seeming.layer).mean() < 0.01


def test_examples_carry_the_label_into_the_levelled_frame(renderer, person, tmp_path):
    rolled = moment((20, 0), roll_deg=90)
    matrix = framing(rolled.rotation, 800)
    render = renderer.render(person, rolled, matrix, (SIDE_PX, SIDE_PX))
    picture = cv2.cvtColor(
        over(render.layer, np.zeros((SIDE_PX, SIDE_PX, 3), np.uint8)), cv2.COLOR_BGR2GRAY
    )
    row = matrix, render.landmarks_px, rolled.rotation, POSITION_MM, render.direction, 0, 0
    np.save(tmp_path / "0000.truth.npy", np.array([row], TRUTH))
    np.save(tmp_path / "0000.pictures.npy", picture[None])
    faces = FaceSet(tmp_path)
    # For a head rolled clockwise by a right angle, the camera's up is its image left.
    assert np.degrees(clean_example(faces, 0, SPEC).angles_rad[0]) == pytest.approx(
        (0, 20), abs=1e-3
    )
    rng = np.random.default_rng(0)
    angles_deg = np.degrees(
        [augmented_example(faces, 0, SPEC, rng).angles_rad[0] for _ in range(200)]
    )
    assert np.nanmean(angles_deg, 0) == pytest.approx((0, 20), abs=0.3)
    assert 0 < np.isnan(angles_deg[:, 0]).sum() < 20, "a few have their eyes covered"
