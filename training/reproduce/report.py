"""Measured figures beside published ones, as Markdown and as a plot for each table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from training.reproduce.experiments import Table

Runs = Sequence[dict[str, float]]  # one row's figures, for each seed

_COLUMNS = {
    "training_s": ("training, s", 1),
    "validation_deg": ("validation error", 2),
    "uncalibrated_deg": ("new person's error", 2),
    "calibration_s": ("calibration, s", 1),
    "error_deg": ("test error", 2),
    "faces_per_s": ("faces/s, with the DCT", 1),
    "psnr_db": ("PSNR, dB", 2),
    "ssim": ("SSIM", 4),
}


def mean_and_spread(runs: Runs, column: str) -> tuple[float, float]:
    values = np.array([run.get(column, np.nan) for run in runs])
    return float(values.mean()), float(values.std(ddof=1)) if len(values) > 1 else 0.0


def markdown(table: Table, measured: Sequence[Runs], published_on: str) -> str:
    lines = [
        f"## Table {table.number}: {table.title}",
        "",
        f"In brackets: published, on {published_on}.",
        "",
        "| | " + " | ".join(_COLUMNS[column][0] for column in table.columns) + " |",
        "|---" * (len(table.columns) + 1) + "|",
    ]
    for row, runs in zip(table.rows, measured, strict=True):
        cells = [row.label]
        for column in table.columns:
            (mean, spread), digits = mean_and_spread(runs, column), _COLUMNS[column][1]
            cell = f"{mean:.{digits}f}" + (f" ± {spread:.{digits}f}" if len(runs) > 1 else "")
            cells.append(f"{cell} ({row.published[column]})" if column in row.published else cell)
        lines.append("| " + " | ".join(cells) + " |")
    return "\n".join([*lines, "", f"![](table-{table.number}.png)", ""])


def plot(table: Table, measured: Sequence[Runs], published_on: str, folder: Path) -> None:
    """Errors by row; and against speed, as in the thesis's figure 3, where speed is measured."""
    timed = "faces_per_s" in table.columns
    height = max(4.0, 1.5 + 0.3 * len(table.rows))
    figure = Figure(figsize=(14 if timed else 7, height), layout="constrained")
    panels = figure.subplots(1, 1 + timed, squeeze=False)[0]
    labels = [row.label for row in table.rows]
    errors, spreads = zip(*(mean_and_spread(runs, "error_deg") for runs in measured), strict=True)
    published = [float(row.published["error_deg"].split()[0]) for row in table.rows]
    panels[0].errorbar(errors, labels, xerr=spreads, fmt="o", label="measured")
    panels[0].plot(published, labels, "x", label=f"published, on {published_on}")
    panels[0].set(title=table.title, xlabel="test error, degrees")
    panels[0].invert_yaxis()
    panels[0].legend()
    if timed:
        speeds = [mean_and_spread(runs, "faces_per_s")[0] for runs in measured]
        panels[1].errorbar(speeds, errors, yerr=spreads, fmt="o")
        for label, point in zip(labels, zip(speeds, errors, strict=True), strict=True):
            panels[1].annotate(label, point, fontsize=7)
        panels[1].set(xlabel=_COLUMNS["faces_per_s"][0], ylabel="test error, degrees")
    figure.savefig(folder / f"table-{table.number}.png")
