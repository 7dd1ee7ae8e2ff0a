"""Zones, screen points, events, summaries and the heat map as outputs of a run."""

from contextlib import ExitStack
from pathlib import Path

from gazesdk.attention import Event, HeatMap, Monitor, Scene, Summary
from gazesdk.media.frames import Frame
from gazesdk.media.pictures import check_writable_suffix, write_picture
from gazesdk.media.records import Cell, LineSink, json_line, text_cell
from gazesdk.media.sinks import Sink
from gazesdk.results import Face

_POINT_FIELDS = ("x_px", "y_px", "uncertainty_px", "x_mm", "y_mm", "uncertainty_mm", "inside")
_PERSON_FIELDS = ("first_s", "last_s", "seen_s", "gaze_s", "eyes_closed_s", "blinks", "fixations")
_ZONE_FIELDS = ("visits", "total_s", "longest_s", "first_s")


class AttentionSink(Sink):
    """Also the `Extras` of the sinks after it: each face's zones and its point on the screen."""

    def __init__(
        self, scene: Scene, events: Path | None, summary: Path | None, heat_map: Path | None
    ) -> None:
        if heat_map:
            check_writable_suffix(heat_map)
        self.files = [path for path in (events, summary, heat_map) if path]
        self.columns = ["zones", *(f"screen_{name}" for name in _POINT_FIELDS if scene.screen)]
        self._scene, self._monitor = scene, Monitor(scene)
        self._events = LineSink(events) if events else None
        self._summary = LineSink(summary) if summary else None
        self._heat_map = (HeatMap(scene), heat_map) if heat_map else None
        self._source, self._time_s, self._still = "", 0.0, False

    def open(self) -> None:
        with ExitStack() as stack:
            for lines in filter(None, (self._events, self._summary)):
                stack.enter_context(lines)
            if self._summary:
                zone_columns = (f"zone_{name}" for name in _ZONE_FIELDS)
                header = ("source", "track_id", *_PERSON_FIELDS, "zone", *zone_columns)
                self._summary.write_lines(",".join(header).encode() + b"\n")
            if self._heat_map:
                self._heat_map[1].parent.mkdir(parents=True, exist_ok=True)
            self._open_files = stack.pop_all()

    def write(self, frame: Frame, faces: list[Face]) -> None:
        if frame.source != self._source:
            self._report(self._monitor.finish())
        self._source, self._time_s, self._still = frame.source, frame.time_s, frame.still
        if frame.still:
            return
        self._report(self._monitor.update(faces, frame.time_s))
        if self._heat_map:
            self._heat_map[0].update(faces, frame.time_s)

    def values(self, face: Face) -> list[Cell]:
        scene = self._scene
        zones = scene.zones_hit(face.gaze) if self._still else self._monitor.zones(face.track_id)
        if scene.screen is None:
            return [zones]
        point = scene.screen.point(face.gaze)
        return [zones, *(getattr(point, name, None) for name in _POINT_FIELDS)]

    def close(self) -> None:
        with self._open_files:
            try:
                self._report(self._monitor.finish())
            finally:
                if self._heat_map:
                    write_picture(self._heat_map[1], self._heat_map[0].picture())

    def _report(self, events: list[Event]) -> None:
        for event in events:
            if self._summary and event.summary:
                self._summary.write_lines(_summary_rows(self._source, event.summary).encode())
            if self._events:
                fields = ((name, getattr(event, name)) for name in Event.__dataclass_fields__)
                record = {"source": self._source, "time_s": self._time_s}
                record |= {k: v for k, v in fields if v is not None or k == "track_id"}
                self._events.write_lines(json_line(record))


def _summary_rows(source: str, summary: Summary) -> str:
    """A row for each zone, so that the columns are the same for every scene."""

    def cells(record: object, names: tuple[str, ...]) -> str:
        values = (getattr(record, name) for name in names)
        return ",".join("" if value is None else str(round(value, 3)) for value in values)

    person = f"{text_cell(source)},{summary.track_id},{cells(summary, _PERSON_FIELDS)}"
    return "".join(
        f"{person},{text_cell(name)},{cells(zone, _ZONE_FIELDS)}\n"
        for name, zone in summary.zones.items()
    )
