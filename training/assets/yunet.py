"""YuNet as a labeller: it screens the scenes for faces and labels the profiles."""

from pathlib import Path

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from training.assets.folder import require

YUNET = "yunet_n_dynamic.onnx"


class YuNet:
    def __init__(self, assets: Path, min_score: float) -> None:
        self._network = cv2.FaceDetectorYN.create(
            str(require(assets, YUNET)), "", (32, 32), min_score
        )

    def faces(self, photo: Pixels) -> Floats:
        """A row a face, best first: the box (4), five landmarks (10) and the score."""
        self._network.setInputSize((photo.shape[1], photo.shape[0]))
        rows = self._network.detect(photo)[1]
        return np.empty((0, 15), np.float32) if rows is None else rows
