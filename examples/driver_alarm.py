"""Print an alarm whenever the driver is not watching the road.

python examples/driver_alarm.py SOURCE
"""

import sys
from pathlib import Path

from gazesdk import Estimator
from gazesdk.attention import Monitor, Scene
from gazesdk.media.sources import open_source

ALARMS = {"away", "eyes_closed", "eyes_hidden", "turned_away", "face_lost"}

monitor = Monitor(Scene.load(Path(__file__).with_name("car.toml")))
driver_id = None

with Estimator() as estimator, open_source(sys.argv[1]) as source:
    for frame in source:
        faces = estimator.track(frame.image, frame.time_s)
        # The largest face, and then the same one for as long as it is seen.
        driver = [face for face in faces if face.track_id == driver_id] or faces[:1]
        driver_id = driver[0].track_id if driver else driver_id
        for event in monitor.update(driver, frame.time_s):
            if event.kind in ALARMS:
                print(f"{frame.time_s:.1f} s: {event.kind} for {event.duration_s:.1f} s")
