"""The picture for `gazesdk demo`: three rendered heads whose skin is nobody's."""

from pathlib import Path

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from gazesdk.geometry.camera import Camera
from gazesdk.geometry.directions import head_rotations, to_directions
from training.synthetic.canvas import over
from training.synthetic.head_mesh import IDENTITY_SHAPES
from training.synthetic.moments import Moment
from training.synthetic.people import Person
from training.synthetic.renderer import Renderer

_SIZE_PX = (960, 380)
_OVERSAMPLING = 2
_AVERAGED_PHOTOS = 300
# x in millimetres; the head's and the gaze's pitch and yaw in degrees; the shirt's colour.
_HEADS = (
    (-225, (4, -20), (16, 4), (0.35, 0.25, 0.2)),
    (0, (0, 4), (-2, -24), (0.2, 0.22, 0.45)),
    (225, (-2, 22), (-16, 34), (0.25, 0.35, 0.2)),
)


def demo_poses() -> tuple[Floats, Floats]:
    """The heads' rotations and positions."""
    rotations = head_rotations(np.radians([head[1] for head in _HEADS]), np.zeros(len(_HEADS)))
    return rotations, np.array([(head[0], -16.0, 700) for head in _HEADS])


def demo_sample(assets: Path) -> Pixels:
    renderer, rng = Renderer(assets), np.random.default_rng(3)
    portraits = renderer.skins.portraits
    photos = renderer.skins.usable(portraits.training)
    lip_gaps_px = np.linalg.norm(
        portraits.meshes_px[photos, 13] - portraits.meshes_px[photos, 14], axis=1
    )
    skin = renderer.skins.averaged(photos[lip_gaps_px < 3][:_AVERAGED_PHOTOS])
    width, height = (side * _OVERSAMPLING for side in _SIZE_PX)
    matrix = Camera().intrinsics(width, height).matrix
    picture = np.linspace((232, 224, 214), (186, 176, 166), height, dtype=np.uint8)[:, None].repeat(
        width, 1
    )
    for (*_, gaze_deg, shirt_bgr), rotation, position_mm in zip(_HEADS, *demo_poses(), strict=True):
        person = Person(rng.normal(0, 0.6, IDENTITY_SHAPES), skin, shirt_bgr=shirt_bgr)
        target_mm = position_mm + 1500 * to_directions(np.radians(gaze_deg))
        moment = Moment(rotation, position_mm, target_mm, expression={"mouthSmile": 0.3})
        picture = over(renderer.render(person, moment, matrix, (width, height)).layer, picture)
    return cv2.resize(picture, _SIZE_PX, interpolation=cv2.INTER_AREA)
