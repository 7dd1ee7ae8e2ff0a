"""What this CPU can do with 8-bit numbers, and how many of its cores we may use."""

import os

import cv2

from gazesdk.manifest import Int8Kind

# OpenCV's numbers for CPU features (cvdef.h), which its Python module does not name.
_AVX2 = 11
_DOT_PRODUCTS = (23, 28, 101)  # AVX512-VNNI, AVX-VNNI, NEON dotprod


def int8_kind() -> Int8Kind | None:
    if any(cv2.checkHardwareSupport(feature) for feature in _DOT_PRODUCTS):
        return "dot"
    return "pairs" if cv2.checkHardwareSupport(_AVX2) else None


def int8_is_faster(faster_with: Int8Kind | None) -> bool:
    """A graph that won without dot products wins with them. The reverse does not follow."""
    return faster_with is not None and int8_kind() in (faster_with, "dot")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
