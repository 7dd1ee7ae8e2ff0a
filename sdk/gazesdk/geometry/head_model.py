"""The average head, in millimetres: x to image right, y down, z into the head, face-on.

The origin lies midway between the eyes. An eye's centre is the midpoint of its two corners,
which does not move with the gaze. The figures are those of ICT-FaceKit's neutral head.
"""

from typing import NamedTuple

import numpy as np

from gazesdk.arrays import Floats

# Eyes, nose tip, mouth corners; image-left first.
LANDMARKS_MM = np.array(
    [[-31.5, 0, 0], [31.5, 0, 0], [0, 29.3, -41.7], [-25.3, 68.6, -12.9], [25.3, 68.6, -12.9]]
)
LANDMARKS_MM.flags.writeable = False


class HeadPoses(NamedTuple):
    """A batch of heads in the camera's frame, with the landmarks that they came from."""

    rotations: Floats  # (N, 3, 3), head axes to camera axes
    positions_mm: Floats  # (N, 3), between the eyes
    landmark_rays: Floats  # (N, 5, 3), free of lens distortion, with z = 1
