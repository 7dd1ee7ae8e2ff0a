"""Print who looked at each shelf and for how long, and draw a heat map.

python examples/audience.py SOURCE HEAT_MAP.png
"""

import sys
from pathlib import Path

import cv2

from gazesdk import Estimator
from gazesdk.attention import Event, HeatMap, Monitor, Scene
from gazesdk.media.sources import open_source


def report(events: list[Event]) -> None:
    for summary in filter(None, (event.summary for event in events)):
        looks = ", ".join(f"{name} {zone.total_s:.1f} s" for name, zone in summary.zones.items())
        print(f"person {summary.track_id}, seen for {summary.seen_s:.1f} s: {looks}")


scene = Scene.load(Path(__file__).with_name("shop.toml"))
monitor, heat_map = Monitor(scene), HeatMap(scene)

with Estimator() as estimator, open_source(sys.argv[1]) as source:
    for frame in source:
        faces = estimator.track(frame.image, frame.time_s)
        heat_map.update(faces, frame.time_s)
        report(monitor.update(faces, frame.time_s))

report(monitor.finish())
if not cv2.imwrite(sys.argv[2], heat_map.picture()):
    sys.exit(f"cannot write {sys.argv[2]}")
