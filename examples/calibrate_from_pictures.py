"""Fit a profile to looks that you collected yourself, or kept with `calibrate --keep-samples`.

python examples/calibrate_from_pictures.py FOLDER PROFILE
"""

import csv
import sys
from pathlib import Path

from gazesdk import Camera, Estimator
from gazesdk.attention import Calibration
from gazesdk.media.sources import open_source

folder = Path(sys.argv[1])

with Estimator(camera=Camera.from_file(folder / "camera.yaml")) as estimator:
    calibration = Calibration(estimator.pipeline.gaze_hash)
    for row in csv.DictReader((folder / "labels.csv").read_text("utf-8-sig").splitlines()):
        with open_source(str(folder / row["image"])) as source:
            faces = estimator.estimate(next(iter(source)).image)
        target_mm = [float(row[f"target_{axis}_mm"]) for axis in "xyz"]
        calibration.add(faces[0] if faces else None, target_mm)

profile = calibration.fit()
profile.save(sys.argv[2])
print(f"{profile.report.error_before_deg} degrees before, {profile.report.error_deg} after")
