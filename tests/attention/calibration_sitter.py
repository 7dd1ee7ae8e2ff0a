"""Runs `gazesdk calibrate` with a simulated person, who looks at the dot on the real X screen.

python calibration_sitter.py KEY SCREENSHOTS ARGUMENT...
"""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import numpy as np
from PIL import ImageGrab

from gazesdk import Face, Gaze, Head, Status
from gazesdk.attention import Screen
from gazesdk.cli.main import main
from gazesdk.geometry.directions import to_angles_rad, to_directions
from gazesdk.media.frames import Frame
from gazesdk.media.sources import Source

EYES_MM, OFFSET_DEG, FPS = np.array([0, 50.0, 600]), (2, -4), 8


class Sitter(Source):
    """Camera and tracker in one."""

    def __init__(self, key, screenshots):
        super().__init__("live", [])
        self.key, self.screenshots = key, screenshots
        self.target_mm, self.seen_dot = np.zeros(3), False

    def __iter__(self):
        for number in range(400):
            shot = ImageGrab.grab(xdisplay="")
            rows, columns = np.nonzero(np.asarray(shot.getchannel("B")) > 250)
            if number and len(rows):  # the first shot is from before the guide has drawn
                shares = (columns.mean() + 0.5) / shot.width, (rows.mean() + 0.5) / shot.height
                self.target_mm, self.seen_dot = Screen(24, shot.size).position_mm(*shares), True
            stage = "dot" if len(rows) else "result" if self.seen_dot else "welcome"
            if number % 6 == 5:
                shot.save(self.screenshots / f"{stage}.png", compress_level=1)
                if stage != "dot":
                    subprocess.run(["xdotool", "key", self.key], check=True)
            yield Frame("0", number, number / FPS, self.picture())

    def picture(self):
        return np.zeros((48, 64, 3), np.uint8)

    def update(self, image, time_s):
        angles_rad = to_angles_rad(self.target_mm - EYES_MM) + np.radians(OFFSET_DEG)
        gaze = Gaze(EYES_MM, to_directions(angles_rad), *np.degrees(angles_rad), 4)
        head = Head(EYES_MM, np.eye(3), 0, 0, 0)
        return [Face((0, 0, 9, 9), np.zeros((5, 2)), 1, head, Status.ok, gaze, 1)]


if __name__ == "__main__":
    sitter, estimator = Sitter(sys.argv[1], Path(sys.argv[2])), MagicMock()
    estimator.__enter__.return_value = SimpleNamespace(
        tracker=lambda: sitter, pipeline=SimpleNamespace(gaze_hash="abc")
    )
    with (
        patch("gazesdk.media.sources.open_source", return_value=sitter),
        patch("gazesdk.estimator.Estimator", return_value=estimator),
    ):
        main(["calibrate", *sys.argv[3:]])
