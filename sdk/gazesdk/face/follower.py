"""The follower's side of the graph: levelled crops in, sightings out."""

import numpy as np

from gazesdk import _native
from gazesdk.arrays import Floats, Pixels
from gazesdk.face.detector import Run
from gazesdk.face.sightings import Places

CROP_PX = 64
CROP_MM_PER_PX = 2.5


def cut_crops(image: Pixels, places: Places) -> Pixels:
    """Grey crops (N, 1, side, side) of a BGR or grey frame."""
    crops = np.empty((len(places), 1, CROP_PX, CROP_PX), np.uint8)
    _native.cut_crops(image, places, CROP_MM_PER_PX, crops)
    return crops


def look(run: Run, image: Pixels, places: Places) -> Floats:
    """A row of `Sightings` for each place."""
    answers = run({"crops": cut_crops(image, places)})
    return _native.sightings(places, answers["geometry"], answers["scores"])
