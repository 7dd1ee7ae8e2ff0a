"""Follow several videos or cameras with one set of networks, and say who looks into each.

python examples/several_cameras.py SOURCE SOURCE...
"""

import sys
from contextlib import ExitStack

from gazesdk import Estimator
from gazesdk.attention import looks_at_camera
from gazesdk.media.sources import open_source

with Estimator() as estimator, ExitStack() as stack:
    sources = [stack.enter_context(open_source(text)) for text in sys.argv[1:]]
    trackers = [estimator.tracker() for _ in sources]
    for frames in zip(*sources, strict=False):
        for index, (tracker, frame) in enumerate(zip(trackers, frames, strict=True)):
            faces = tracker.update(frame.image, frame.time_s)
            print(f"camera {index}:", {face.track_id: looks_at_camera(face.gaze) for face in faces})
