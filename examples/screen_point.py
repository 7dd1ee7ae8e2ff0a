"""Print where on a 24 inch screen the nearest person looks.

python examples/screen_point.py SOURCE [PROFILE]
"""

import sys

from gazesdk import Estimator
from gazesdk.attention import Screen
from gazesdk.media.sources import open_source

screen = Screen(24, (1920, 1080))

with Estimator() as estimator, open_source(sys.argv[1]) as source:
    tracker = estimator.tracker(profile=sys.argv[2] if len(sys.argv) > 2 else None)
    for frame in source:
        faces = tracker.update(frame.image, frame.time_s)
        if faces and (point := screen.point(faces[0].gaze)):
            print(f"{point.x_px:.0f}, {point.y_px:.0f} px, within {point.uncertainty_px:.0f}")
