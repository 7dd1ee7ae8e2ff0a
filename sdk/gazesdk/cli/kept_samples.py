"""A calibration's pictures and targets, in the form that `training calibrate` reads."""

import shutil
from pathlib import Path

import cv2
import yaml

from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.camera import Camera
from gazesdk.media.frames import Frame

# Frames closer than this add little, and they wait in memory.
_EVERY_S = 0.09


class KeptSamples:
    """Call `add` whenever `Calibration.add` is called, so that both count alike."""

    def __init__(self) -> None:
        self._samples: dict[int, tuple[Pixels, Floats]] = {}
        self._count, self._last_s = 0, -_EVERY_S
        self._size_px = 0, 0

    def add(self, frame: Frame, target_mm: Floats) -> None:
        if abs(frame.time_s - self._last_s) >= _EVERY_S:
            jpeg = cv2.imencode(".jpg", frame.image, (cv2.IMWRITE_JPEG_QUALITY, 95))[1]
            self._samples[self._count], self._last_s = (jpeg, target_mm), frame.time_s
            self._size_px = frame.image.shape[1], frame.image.shape[0]
        self._count += 1

    def write(
        self, folder: Path, used: list[int], camera: Camera, camera_file: Path | None
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        rows = ["image,target_x_mm,target_y_mm,target_z_mm"]
        for index in sorted(self._samples.keys() & used):
            jpeg, (x_mm, y_mm, z_mm) = self._samples[index]
            (folder / f"{index:05}.jpg").write_bytes(jpeg.tobytes())
            rows.append(f"{index:05}.jpg,{x_mm:.2f},{y_mm:.2f},{z_mm:.2f}")
        (folder / "labels.csv").write_text("\n".join(rows) + "\n")
        if camera_file:
            shutil.copyfile(camera_file, folder / "camera.yaml")
            return
        (width_px, height_px), matrix = self._size_px, camera.intrinsics(*self._size_px).matrix
        document = {
            "image_width": width_px,
            "image_height": height_px,
            "camera_matrix": matrix.tolist(),
        }
        (folder / "camera.yaml").write_text(yaml.safe_dump(document, default_flow_style=None))
