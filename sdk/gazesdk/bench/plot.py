"""A bar chart of whole frames, drawn with OpenCV so that it needs no plotting library."""

import cv2
import numpy as np

from gazesdk.arrays import Pixels
from gazesdk.bench.results import Report

_ROW_PX, _LABEL_PX, _BAR_PX, _FIGURES_PX = 26, 360, 480, 200
_BARS_BGR = {"worst_ms": (235, 225, 215), "p99_ms": (215, 180, 130), "p50_ms": (160, 95, 30)}


def plot(report: Report) -> Pixels:
    rows = [
        (f"{result.backend}  {row.stage}{' paced' * row.paced}, faces: {row.faces}", row)
        for result in report.results
        for row in result.timings
        if row.stage in ("estimate", "track")
    ]
    size = (len(rows) + 2) * _ROW_PX, _LABEL_PX + _BAR_PX + _FIGURES_PX, 3
    canvas = np.full(size, 255, np.uint8)

    def write(text: str, x_px: int, line: int) -> None:
        origin = x_px, (line + 1) * _ROW_PX - 8
        cv2.putText(canvas, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (30,) * 3, 1, cv2.LINE_AA)

    write("Milliseconds a frame: median (dark), 99th percentile and worst (pale)", 10, 0)
    px_per_ms = _BAR_PX / max(row.worst_ms for _, row in rows)
    for line, (label, row) in enumerate(rows, 1):
        write(label, 10, line)
        for field, colour in _BARS_BGR.items():
            right_px = _LABEL_PX + round(getattr(row, field) * px_per_ms)
            canvas[line * _ROW_PX + 4 : (line + 1) * _ROW_PX - 4, _LABEL_PX : right_px + 1] = colour
        figures = f"{row.p50_ms:.2f} / {row.p99_ms:.2f} / {row.worst_ms:.2f}"
        write(figures, _LABEL_PX + _BAR_PX + 10, line)
    return canvas
