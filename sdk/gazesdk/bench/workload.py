"""Frames with any number of faces, made of the demo's rendered heads."""

import cv2
import numpy as np

from gazesdk.arrays import Pixels
from gazesdk.cli.demo import SAMPLE

_SAMPLE_HEADS = 3
_COLUMNS = 4


def crowd(faces: int, rows: int = 2) -> Pixels:
    """A frame 1280 pixels wide and 360 high for each row of four heads."""
    sample = cv2.imdecode(np.fromfile(SAMPLE, np.uint8), cv2.IMREAD_COLOR)
    assert sample is not None
    heads = np.hsplit(sample[:360], _SAMPLE_HEADS)
    tiles = [heads[index % _SAMPLE_HEADS] for index in range(faces)]
    tiles += [np.full_like(heads[0], 120)] * (rows * _COLUMNS - faces)
    return np.vstack(
        [np.hstack(tiles[at : at + _COLUMNS]) for at in range(0, len(tiles), _COLUMNS)]
    )
