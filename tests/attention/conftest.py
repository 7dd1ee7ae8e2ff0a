import numpy as np
import pytest

from gazesdk.geometry.directions import head_rotations, to_angles_rad, to_directions, unit
from gazesdk.results import Face, Gaze, Head, Status


def _face(look=None, *, at=None, origin=(0, 0, 600), status="ok", track_id=1, roll_deg=0):
    origin = np.array(origin, float)
    direction = to_directions(np.radians(look or (0, 0))) if at is None else unit(at - origin)
    gaze = Gaze(origin, direction, *np.degrees(to_angles_rad(direction)).tolist(), 3.0)
    head = Head(origin, head_rotations(np.zeros(2), np.radians(roll_deg)), 0, 0, roll_deg)
    gaze = gaze if status == "ok" else None
    return Face((0, 0, 90, 90), np.zeros((5, 2)), 1.0, head, Status(status), gaze, track_id)


@pytest.fixture
def face():
    """Makes a face that looks along (pitch, yaw) in degrees, or `at` a point."""
    return _face
