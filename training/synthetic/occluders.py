"""Things in front of a face, painted on a grey picture: masks, hair, hands and blindfolds."""

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from training.synthetic.face_set import PX_PER_MM


def cover_elsewhere(picture: Pixels, landmarks_px: Floats, rng: np.random.Generator) -> Pixels:
    """Cover the mouth, the brow, a cheek or one eye. The gaze can still be read."""
    left, right, nose = landmarks_px[:3]
    side = rng.choice([-1, 1])
    eye = left if side < 0 else right
    centre_px, shift_mm, radii_mm = [
        (nose, (0, rng.uniform(28, 55)), (rng.uniform(45, 80), 45)),
        ((left + right) / 2, (0, -rng.uniform(52, 75)), (rng.uniform(60, 100), 42)),
        (eye, (side * rng.uniform(48, 65), rng.uniform(0, 60)), (30, rng.uniform(50, 120))),
        (eye, (side * 12, -rng.uniform(0, 20)), (32, 45)),
    ][rng.choice(4, p=[0.4, 0.27, 0.27, 0.06])]
    mask = np.zeros_like(picture)
    _ellipse(mask, centre_px + np.array(shift_mm) * PX_PER_MM, radii_mm, _roll_deg(landmarks_px))
    return _paint(picture, mask, _cloth(picture, rng.uniform(0, 240), rng))


def cover_eyes(picture: Pixels, landmarks_px: Floats, rng: np.random.Generator) -> Pixels:
    """Hide both eyes behind dark lenses, a band or fingers."""
    eyes_px, roll_deg = landmarks_px[:2], _roll_deg(landmarks_px)
    mask = np.zeros_like(picture)
    kind = rng.choice(["lenses", "band", "hand", "hands"])
    if kind == "lenses":
        radii_mm, drop_mm = (rng.uniform(24, 31), rng.uniform(16, 25)), rng.uniform(0, 6)
        for eye_px in eyes_px:
            _ellipse(mask, np.add(eye_px, (0, drop_mm * PX_PER_MM)), radii_mm, roll_deg)
        return _paint(picture, mask, _cloth(picture, rng.uniform(0, 0.35) * picture.mean(), rng))
    if kind == "band":
        radii_mm = rng.uniform(75, 160), rng.uniform(20, 42)
        _ellipse(mask, eyes_px.mean(0), radii_mm, roll_deg + rng.normal(0, 5))
        return _paint(picture, mask, _cloth(picture, rng.uniform(0, 240), rng))
    skin = float(cv2.getRectSubPix(picture, (15, 15), landmarks_px[2].tolist()).mean())
    paint = _cloth(picture, skin * rng.uniform(0.75, 1.15), rng)
    hands = [(eyes_px.mean(0), roll_deg + rng.normal(0, 10))]
    if kind == "hands":
        hands = [(eye_px, 90 + rng.normal(0, 20)) for eye_px in eyes_px]
    for centre_px, angle_deg in hands:
        across = np.array([-np.sin(np.radians(angle_deg)), np.cos(np.radians(angle_deg))])
        for finger in np.arange(-1.5, 2) + rng.uniform(-0.4, 0.4):
            place = centre_px + across * finger * 16 * PX_PER_MM, (rng.uniform(70, 95), 11)
            _ellipse(mask, *place, angle_deg)
            _ellipse(paint, *place, angle_deg, skin * rng.uniform(0.3, 0.8), thickness=2)
    return _paint(picture, mask, cv2.GaussianBlur(paint, (0, 0), 1.5))


def _roll_deg(landmarks_px: Floats) -> float:
    x, y = landmarks_px[1] - landmarks_px[0]
    return float(np.degrees(np.arctan2(y, x)))


def _ellipse(
    canvas: Pixels,
    centre_px: Floats,
    radii_mm: tuple[float, float],
    angle_deg: float,
    grey: float = 255,
    thickness: int = cv2.FILLED,
) -> None:
    size_px = [2 * PX_PER_MM * radius for radius in radii_mm]
    cv2.ellipse(canvas, (centre_px.tolist(), size_px, angle_deg), (grey,), thickness)


def _cloth(picture: Pixels, grey: float, rng: np.random.Generator) -> Pixels:
    """A surface with folds of a random fineness."""
    folds = rng.normal(grey, rng.uniform(0, 0.2) * (grey + 40), rng.integers(3, 40, 2).tolist())
    return cv2.resize(folds.clip(0, 255).astype(np.uint8), picture.shape[::-1])


def _paint(picture: Pixels, mask: Pixels, paint: Pixels) -> Pixels:
    weights = cv2.blur(mask, (3, 3)).astype(np.float32)
    return cv2.blendLinear(paint, picture, weights, 255 - weights)
