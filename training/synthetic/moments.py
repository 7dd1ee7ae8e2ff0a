"""What changes from one picture of a person to the next: pose, gaze, expression and light."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from gazesdk.arrays import Floats
from gazesdk.geometry.directions import head_rotations, to_directions, unit


@dataclass(frozen=True)
class Light:
    """`infrared` is a lamp beside the lens: pale irises, a glint, and maybe bright pupils."""

    towards: tuple[float, ...] = (-0.3, -0.4, -0.87)  # from the face, in the camera's frame
    directness: float = 0.35
    socket_shade: float = 0.1
    lid_shadow: float = 0.45
    glint: float = 0.6
    glint_radius_mm: float = 0.7
    pupil_share: float = 0.35  # of the iris's radius
    pupil_grey: float = 0.03
    infrared: bool = False
    pattern: float = 0.0  # shifts the patterns of hair and glare


@dataclass(frozen=True, eq=False)
class Moment:
    """Positions are in the camera's frame. `expression` names pairs of ICT-FaceKit's shapes."""

    rotation: Floats
    position_mm: Floats  # between the eyes
    target_mm: Floats
    blink: float = 0.0  # 1 shuts the eyes
    expression: Mapping[str, float] = field(default_factory=dict)
    light: Light = Light()


def random_moment(rng: np.random.Generator) -> Moment:
    """A head on the optical axis, seen as a desk's, a wall's or a car's camera sees it."""
    kind = rng.choice(["any", "desk", "car"], p=[0.62, 0.26, 0.12])
    if kind == "desk":
        head_deg, eyes_deg = rng.normal((0, 0), (11, 11)), rng.normal((-5, 0), (11, 13))
    elif kind == "car":
        head_deg = rng.normal((20, int(rng.choice([-25, 25]))), (11, 22))
        eyes_deg = rng.normal((-4, 0), (11, 16))
    else:
        head_deg, eyes_deg = rng.normal((0, 0), (19, 30)), rng.normal((-2, 0), (12, 17))
    head_rad = np.radians(np.clip(head_deg, (-55, -78), (55, 78)))
    rotation = head_rotations(head_rad, np.radians(rng.normal(0, 6)))
    position_mm = np.array([0, 0, np.exp(rng.uniform(np.log(350), np.log(2000)))])
    direction = rotation @ to_directions(np.radians(np.clip(eyes_deg, (-36, -42), (28, 42))))
    target_mm = position_mm + direction * np.exp(rng.uniform(np.log(450), np.log(4000)))
    return Moment(rotation, position_mm, target_mm, 0, random_expression(rng), random_light(rng))


def random_expression(rng: np.random.Generator) -> dict[str, float]:
    def sometimes(share: float, most: float) -> float:
        return rng.uniform(0, most) * (rng.random() < share)

    smile, brows = sometimes(0.35, 1), sometimes(0.2, 0.9)
    return {
        "mouthSmile": smile,
        "mouthFrown": sometimes(0.15, 0.7),
        "cheekSquint": smile * rng.uniform(0.1, 0.8),
        "eyeSquint": sometimes(0.2, 0.7),
        "eyeWide": sometimes(0.08, 0.4),
        "eyeBlink": sometimes(0.1, 0.2),
        "browInnerUp": brows,
        "browOuterUp": brows * rng.random(),
        "browDown": sometimes(0.25, 0.9),
    }


def random_light(rng: np.random.Generator) -> Light:
    infrared = rng.random() < 0.08
    towards = rng.normal((0, 0, -1), 0.08) if infrared else rng.normal((0, -0.4, -0.7), 0.55)
    bright_pupil = infrared and rng.random() < 0.5
    return Light(
        towards=tuple(unit(towards)),
        directness=rng.uniform(0.4, 0.8) if infrared else rng.uniform(0.05, 0.7),
        socket_shade=0 if infrared else rng.uniform(0, 0.55) * rng.random(),
        lid_shadow=rng.uniform(0.1, 0.4) if infrared else rng.uniform(0.2, 0.8),
        glint=1 if infrared else rng.uniform(0.1, 1) * (rng.random() < 0.75),
        glint_radius_mm=rng.uniform(0.4, 1.3),
        pupil_share=rng.uniform(0.25, 0.55),
        pupil_grey=rng.uniform(0.5, 1) if bright_pupil else rng.uniform(0, 0.06),
        infrared=infrared,
        pattern=rng.uniform(0, 100),
    )
