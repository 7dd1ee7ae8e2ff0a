"""Putting a tight head crop into a setting: a backdrop, hair, a body, and things in front."""

import cmath

import cv2
import numpy as np

from gazesdk.arrays import Floats, Pixels
from training.finding.backdrops import Backdrops
from training.finding.heads import Head
from training.finding.sketch import (
    Sketch,
    View,
    between,
    draw_picture,
    log_between,
    normal_point,
    oval,
)

_TORSO_MM = np.array([50 + 95j, 190 + 150j, 250 + 600j, -250 + 600j, -190 + 150j, -50 + 95j])
_SQUARE = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
_SKULL_SLIDE_MM_PER_RAD = 45


def stage(
    rng: np.random.Generator,
    head: Head,
    view: View,
    side_px: int,
    backdrops: Backdrops,
    bust_share: float,
) -> tuple[Pixels, bool]:
    """The picture, and whether the eyes can still be seen."""
    picture, centre_px = head.picture, head.centre_px
    if rng.random() < 0.1:
        picture, centre_px = _cut_by_frame(rng, head)
    face = draw_picture(picture, View(centre_px, head.axis), view, side_px)
    x, y = int(head.centre_px.real), int(head.centre_px.imag)
    skin_grey = cv2.mean(head.picture[max(y - 12, 0) : y + 12, max(x - 12, 0) : x + 12])[0]
    sketch, setting = Sketch(face, view), rng.random()
    if setting < bust_share:
        _bust(rng, sketch, head, skin_grey, backdrops)
    elif setting < bust_share + 0.15:
        height, width = picture.shape
        corners_px = np.array([0, width - 1, width - 1 + (height - 1) * 1j, (height - 1) * 1j])
        sketch.pixels = _backdrop(rng, side_px, backdrops, flat_share=0.7)
        sketch.paint(face, sketch.mask([(corners_px - centre_px) / head.axis]))
    eyes_seen = _occlude(rng, sketch, head, skin_grey, backdrops)
    return sketch.pixels, eyes_seen


def decoy(rng: np.random.Generator, head: Head, backdrops: Backdrops) -> Head:
    """`head` with something else for a picture, so that the setting alone is not a face."""
    side_px = len(head.picture)
    if rng.random() < 0.7:
        return head._replace(picture=backdrops.cut(rng, side_px, log_between(rng, 0.5, 3)))
    part = View(head.centre_px + normal_point(rng, 25), cmath.rect(1, between(rng, 1, 5.3)))
    enlarged = View(head.centre_px, between(rng, 2, 4))
    return head._replace(picture=draw_picture(head.picture, part, enlarged, side_px))


def _cut_by_frame(rng: np.random.Generator, head: Head) -> tuple[Pixels, complex]:
    """A face at the frame's edge loses up to a cheek, its brow or its mouth."""
    kept_px, edge = int(between(rng, 35, 70) * abs(head.axis)), rng.integers(4)
    x, y = max(int(head.centre_px.real), 0), max(int(head.centre_px.imag), 0)
    height, width = head.picture.shape
    left = min(max(x - kept_px, 0), width - 8) if edge == 0 else 0
    top = min(max(y - kept_px, 0), height - 8) if edge == 1 else 0
    right, bottom = x + kept_px if edge == 2 else width, y + kept_px if edge == 3 else height
    return head.picture[top:bottom, left:right], head.centre_px - complex(left, top)


def _backdrop(
    rng: np.random.Generator, side_px: int, backdrops: Backdrops, flat_share: float
) -> Pixels:
    if rng.random() < flat_share:
        return np.full((side_px, side_px), int(between(rng, 0, 256)), np.uint8)
    return backdrops.cut(rng, side_px, log_between(rng, 0.5, 3))


def _bust(
    rng: np.random.Generator, sketch: Sketch, head: Head, skin_grey: float, backdrops: Backdrops
) -> None:
    face, side_px = sketch.pixels, len(sketch.pixels)
    if rng.random() < 0.15:  # backlit
        gain = between(rng, 0.2, 0.6)
        face, skin_grey = cv2.convertScaleAbs(face, alpha=gain), skin_grey * gain
        sketch.pixels = backdrops.cloth(rng, side_px, between(rng, 170, 255), 0.5)
    else:
        sketch.pixels = _backdrop(rng, side_px, backdrops, flat_share=0.25)
    slide_mm = -_SKULL_SLIDE_MM_PER_RAD * head.turn_rad.real
    lean = cmath.rect(between(rng, 0.8, 1.2), between(rng, -0.4, 0.4))
    clothes = backdrops.cloth(rng, side_px, between(rng, 10, 230), rng.random() ** 2)
    sketch.paint(clothes, sketch.mask([_TORSO_MM * lean + 1.5 * slide_mm]))

    hair_grey = between(rng, 5, 70) if rng.random() < 0.7 else between(rng, 60, 220)
    hair = backdrops.cloth(rng, side_px, hair_grey, between(rng, 0.1, 0.6))
    length_mm, width_mm = 150 + 200 * rng.random() ** 2, between(rng, 150, 225)
    crown = complex(1.4 * slide_mm, between(rng, -165, -130) + length_mm / 2)
    sketch.paint(hair, sketch.mask([oval(crown, width_mm, length_mm, rng.normal(0, 0.04, 20))], 4))

    skin = backdrops.cloth(rng, side_px, skin_grey * between(rng, 0.6, 1.1), 0.15)
    neck = oval(1.3 * slide_mm + 85j, between(rng, 80, 120), between(rng, 60, 170))
    brow = oval(0.6 * slide_mm - 60j, 130, between(rng, 40, 150))
    sketch.paint(skin, sketch.mask([neck, brow], 8))
    size_mm = between(rng, 140, 185), between(rng, 160, 200)
    outline = oval(0.6 * slide_mm + 6j, *size_mm, rng.normal(0, 0.04, 20))
    sketch.paint(face, sketch.mask([outline], between(rng, 4, 22)))


def _occlude(
    rng: np.random.Generator, sketch: Sketch, head: Head, skin_grey: float, backdrops: Backdrops
) -> bool:
    kind = rng.random()
    if kind > 0.3:
        return True
    left, right, nose, *mouth = head.landmarks_mm.tolist()
    eyes, narrowing = (left + right) / 2, max(np.cos(head.turn_rad.real), 0.5)
    slide_mm = -_SKULL_SLIDE_MM_PER_RAD * head.turn_rad.real
    grey, contrast, opacity, eyes_seen = between(rng, 5, 240), 0.4 * rng.random(), 1.0, True
    if kind < 0.05:  # a mask
        chin = (mouth[0] + mouth[1]) / 2 + 0.4 * slide_mm + 3j
        top = (nose + eyes) / 2 + between(rng, -6, 12) * 1j
        peak = np.array([top, chin + 55 - 20j, chin - 55 - 20j])
        outlines = [oval(chin, between(rng, 115, 145), between(rng, 80, 105)), peak]
    elif kind < 0.09:  # sunglasses
        size_mm = between(rng, 46, 62) * narrowing, between(rng, 30, 52)
        forward = 10 * head.turn_rad + 3j
        outlines = [oval(eye + forward, *size_mm) for eye in (left, right)]
        outlines.append(_bar(eyes + 0.4 * slide_mm - 5j, 135, 4, 0))
        grey, opacity, eyes_seen = between(rng, 0, 50), between(rng, 0.75, 1), False
    elif kind < 0.10:  # a blindfold
        band = _bar(eyes + 0.6 * slide_mm, 150, between(rng, 30, 60), between(rng, -0.1, 0.1))
        outlines, eyes_seen = [band], False
    elif kind < 0.18:
        eyes_seen = kind > 0.125
        tips = eyes + normal_point(rng, 12) if not eyes_seen else 50j + normal_point(rng, 22)
        angle_rad = between(rng, -0.4, 3.5) if not eyes_seen else between(rng, 0.2, 2.9)
        outlines = _hand(rng, tips, angle_rad)
        grey, contrast = skin_grey * between(rng, 0.75, 1.3), 0.2
    elif kind < 0.23:  # a fringe or a cap
        middle = eyes + slide_mm * 0.5 - between(rng, 58, 85) * 1j
        outlines = [oval(middle, between(rng, 150, 220), 100, rng.normal(0, 0.05, 20))]
        grey *= rng.random()
    else:  # anything, from the side or below
        middle = cmath.rect(between(rng, 60, 100), between(rng, -0.5, 3.6))
        outlines = [
            oval(middle, between(rng, 30, 100), between(rng, 30, 100), rng.normal(0, 0.15, 20))
        ]
        contrast = 1
    cover = backdrops.cloth(rng, len(sketch.pixels), grey, contrast)
    sketch.paint(cover, sketch.mask(outlines), opacity)
    return eyes_seen


def _bar(middle: complex, length_mm: float, width_mm: float, angle_rad: float) -> Floats:
    corners = length_mm / 2 * _SQUARE.real + 0.5j * width_mm * _SQUARE.imag
    return middle + corners * cmath.rect(1, angle_rad)


def _hand(rng: np.random.Generator, fingers_at: complex, angle_rad: float) -> list[Floats]:
    """Four fingers across `fingers_at`, and a palm and an arm in the direction `angle_rad`."""
    spacing_mm = between(rng, 15, 22)
    fingers = [oval((k - 1.5) * spacing_mm * 1j, between(rng, 80, 120), 17) for k in range(4)]
    parts = [*fingers, oval(70, 100, 80), _bar(220, 250, 60, 0)]
    return [fingers_at + part * cmath.rect(1, angle_rad) for part in parts]
