"""The rows of each paper's tables: a model, what is changed, and what was published."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from training.datasets.conventions import EYEDIAP, MPII
from training.models.names import HAZE_MODELS


class Row(NamedTuple):
    label: str
    model: str
    changes: Mapping[str, Any]
    published: Mapping[str, str]  # by figure


class Table(NamedTuple):
    number: int
    title: str
    rows: list[Row]
    columns: tuple[str, ...] = ("error_deg",)


def thesis_tables() -> list[Table]:
    with Path(__file__).with_name("penning_2023_table_2.csv").open(encoding="utf-8") as file:
        rows = [
            Row(row["model"], row["model"], {"raw_input": True}, row)
            for row in csv.DictReader(file)
        ]
    columns = ("training_s", "validation_deg", "uncalibrated_deg", "calibration_s", "error_deg")
    return [Table(2, "Training, calibration and inference", rows, (*columns, "faces_per_s"))]


# Yun et al. 2022. Each entry is for MPIIFaceGaze, then EyeDiap.
_TABLE_1 = {
    ("bicubic", 2): ("30.83 0.8367 7.23", "35.62 0.9436 5.96"),
    ("learned", 2): ("34.28 0.8263 6.23", "39.65 0.9041 4.68"),
    ("bicubic", 3): ("26.23 0.6939 7.73", "31.46 0.8722 5.64"),
    ("learned", 3): ("31.33 0.8219 6.49", "36.82 0.9392 4.96"),
    ("bicubic", 4): ("25.84 0.6429 9.32", "29.58 0.8066 6.22"),
    ("learned", 4): ("29.59 0.7769 6.60", "32.73 0.8934 5.54"),
}
# Without super-resolution the paper gives other authors' networks; these are the best of them.
_TABLE_3 = {
    ("none", 2): ("9.42", "9.17"),
    ("bicubic", 2): ("5.59", "4.25"),
    ("learned", 2): ("4.93", "3.90"),
    ("none", 3): ("9.82", "9.87"),
    ("bicubic", 3): ("6.85", "4.91"),
    ("learned", 3): ("5.14", "3.74"),
    ("none", 4): ("10.45", "11.53"),
    ("bicubic", 4): ("7.52", "4.96"),
    ("learned", 4): ("5.56", "4.02"),
}
_TABLE_5 = {
    "eyes alone": (["eyes"], "5.56"),
    "eyes and local maps": (["eyes", "local_maps"], "5.27"),
    "eyes and global map": (["eyes", "global_map"], "5.23"),
    "eyes and both": (["eyes", "local_maps", "global_map"], "4.95"),
}
_ALPHAS = {0.0: "5.47", 0.1: "4.95", 1.0: "5.13"}
_LAMBDAS = {0.2: "4.95", 0.4: "5.19", 0.5: "5.71"}
_ENLARGERS = {"none": "not enlarged", "bicubic": "bicubic", "learned": "super-resolved"}
_PICTURE_COLUMNS = ("psnr_db", "ssim", "error_deg")
_SHARP = {"scale": 1, "enlarger": "none"}


def haze_tables(data_name: str, model: str | None) -> list[Table]:
    """`model` stands in for the paper's networks at every scale."""

    def row(label: str, scale: int, published: tuple[str, ...], **changes: Any) -> Row:
        figures = published[-1 if data_name == EYEDIAP else 0].split()
        changes = {"degradation": "bicubic", "scale": scale, **changes}
        named = dict(zip(_PICTURE_COLUMNS[-len(figures) :], figures, strict=True))
        return Row(label, model or HAZE_MODELS[scale - 2], changes, named)

    def by_enlarger(table: Mapping[Any, tuple[str, ...]], **changes: Any) -> list[Row]:
        return [
            row(f"{scale}x, {_ENLARGERS[enlarger]}", scale, published, enlarger=enlarger, **changes)
            for (enlarger, scale), published in table.items()
        ]

    def sharp(label: str, published: tuple[str, ...], **changes: Any) -> Row:
        plain = row(label, 2, published, **changes)
        return plain._replace(changes={**plain.changes, **_SHARP})

    apart = {"alternating_epochs": 0}
    one_backbone = by_enlarger(_TABLE_1, branches=["face"], **apart)
    extractor = [
        row("without", 4, ("30.80 0.8397 7.27",), sr_high_pass=False, **apart),
        row("with", 4, ("29.59 0.7769 6.60",), **apart),
    ]
    maps = [sharp(label, (deg,), branches=kept) for label, (kept, deg) in _TABLE_5.items()]
    weights = [
        *(row(f"alpha {alpha:g}", 4, (deg,), alpha=alpha) for alpha, deg in _ALPHAS.items()),
        *(row(f"lambda {cut:g}", 4, (deg,), mask_lambda=cut) for cut, deg in _LAMBDAS.items()),
    ]
    return [
        Table(1, "Super-resolution, before a plain backbone", one_backbone, _PICTURE_COLUMNS),
        Table(2, "The gaze module on sharp faces", [sharp("gaze module", ("4.95", "4.12"))]),
        Table(3, "Small faces", by_enlarger(_TABLE_3)),
        Table(4, "The HF extractor, at 4x", extractor, _PICTURE_COLUMNS),
        Table(5, "Appearance maps, on sharp faces", maps),
        Table(6, "Alpha and lambda, at 4x", weights),
    ]


def published_on(paper: str, table: Table, data_name: str) -> str:
    """The set that a table's published figures are shown for."""
    return EYEDIAP if paper == "haze" and data_name == EYEDIAP and table.number <= 3 else MPII
