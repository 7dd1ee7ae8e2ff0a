"""What a benchmark measures, as `--json` writes it."""

from msgspec import Struct


class Timing(Struct):
    """`paced` calls come at a camera's pace, and the others flat out."""

    stage: str
    faces: int
    paced: bool
    p50_ms: float
    p99_ms: float
    worst_ms: float
    mean_ms: float
    readings: dict[str, float]  # the means of a Jetson's clocks and watts meanwhile


class BackendResult(Struct):
    backend: str
    precisions: dict[str, str]
    start_up_ms: float
    peak_memory_mb: float | None
    timings: list[Timing]


class Report(Struct):
    model: str
    system: dict[str, str]
    results: list[BackendResult]
    unavailable: dict[str, str]
    format_version: int = 1
