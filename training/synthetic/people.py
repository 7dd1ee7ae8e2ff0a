"""What stays the same about a rendered person: shape, skin, eyes, hair and glasses."""

from dataclasses import dataclass

import numpy as np

from gazesdk.arrays import Floats
from training.synthetic.head_mesh import IDENTITY_SHAPES
from training.synthetic.skins import AVERAGE_OPENING, Skin

_GLASSES_SHARE = 0.2


@dataclass(frozen=True)
class Glasses:
    half_size_mm: tuple[float, float]  # of one lens
    drop_mm: float  # of the lenses' centres below the eyes
    squareness: float
    rim_mm: float
    rim_grey: float
    tint: float  # the share of light that the lenses stop
    glare: float


@dataclass(frozen=True, eq=False)
class Person:
    """`eye_offset_deg` (pitch, yaw) is how far both eyes seem to point beside their target."""

    identity: Floats
    skin: Skin
    iris_radius_mm: float = 5.9
    iris_reach_mm: float = 11.0  # from the eyeball's centre of rotation to the iris as it appears
    iris_bgr: tuple[float, ...] = (0.12, 0.17, 0.24)
    sclera_bgr: tuple[float, ...] = (0.68, 0.7, 0.75)
    eyeball_shift_mm: tuple[float, float] = (0.0, 0.0)  # outwards, down
    outward_deg: float = 2.0
    eye_offset_deg: tuple[float, float] = (0.0, 0.0)
    upper_lid_drop: float = 0.0  # 1 shuts the eye
    lower_lid_rise: float = 0.0
    lid_gain: float = 1.0  # how closely the lids follow the eye up and down
    lash_length_mm: float = 5.0
    lash_density: float = 0.6
    hairline_mm: float = 75.0  # above the eyes
    hair_bgr: tuple[float, ...] = (0.08, 0.1, 0.13)
    shirt_bgr: tuple[float, ...] = (0.35, 0.25, 0.2)
    glasses: Glasses | None = None


def random_person(skin: Skin, rng: np.random.Generator) -> Person:
    # Eyes are as narrow as the photograph's, so that lids and skin agree.
    narrowing = AVERAGE_OPENING - skin.opening
    sclera_bgr = np.maximum(skin.sclera_bgr, 0.7 * skin.tone_bgr.mean()) * rng.uniform(0.85, 1.4)
    iris_bgr = np.minimum(skin.iris_bgr * rng.uniform(0.6, 1.2), 0.6 * sclera_bgr.mean())
    hair_bgr = skin.hair_bgr * rng.uniform(0.3, 1.0) + (rng.random() < 0.15) * rng.uniform(0, 0.4)
    return Person(
        identity=rng.normal(0, 0.9, IDENTITY_SHAPES),
        skin=skin,
        iris_radius_mm=rng.uniform(5.3, 6.6),
        iris_reach_mm=rng.uniform(10.3, 11.7),
        iris_bgr=tuple(iris_bgr),
        sclera_bgr=tuple(sclera_bgr),
        eyeball_shift_mm=(rng.normal(0, 0.25), rng.normal(0.3, 0.3)),
        outward_deg=rng.uniform(0, 4.5),
        upper_lid_drop=1.1 * narrowing + rng.normal(0.01, 0.05),
        lower_lid_rise=max(4 * narrowing + rng.normal(0.2, 0.2), -0.3),
        lid_gain=rng.uniform(0.75, 1.2),
        lash_length_mm=rng.uniform(2, 8),
        lash_density=rng.uniform(0.15, 1),
        hairline_mm=rng.choice([rng.uniform(50, 85), rng.uniform(20, 50), 300], p=[0.8, 0.1, 0.1]),
        hair_bgr=tuple(hair_bgr),
        shirt_bgr=tuple(rng.uniform(0, 0.8) * rng.uniform(0.6, 1, 3)),
        glasses=random_glasses(rng) if rng.random() < _GLASSES_SHARE else None,
    )


def random_glasses(rng: np.random.Generator, dark: bool = False) -> Glasses:
    return Glasses(
        half_size_mm=(rng.uniform(23, 29), rng.uniform(17 if dark else 13, 23)),
        drop_mm=rng.uniform(1, 7),
        squareness=rng.uniform(2, 4.5),
        rim_mm=rng.choice([rng.uniform(0.4, 1.5), rng.uniform(1.5, 5)]),
        rim_grey=rng.choice([rng.uniform(0, 0.15), rng.uniform(0.1, 0.8)]),
        tint=rng.uniform(0.96, 1) if dark else rng.uniform(0, 0.25),
        glare=rng.uniform(0, 0.6) * (rng.random() < 0.6),
    )
