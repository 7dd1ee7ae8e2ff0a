"""From a source, through the estimator, to the sinks."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from gazesdk.errors import GazeError, InputError
from gazesdk.estimator import Estimator
from gazesdk.media.frames import Frame
from gazesdk.media.sinks import Sink
from gazesdk.media.sources import Source
from gazesdk.results import Face

log = logging.getLogger(__name__)


class FrameLoop:
    """Counts in `failures` the files of a folder that could not be done."""

    def __init__(self, estimator: Estimator, profile: Path | None) -> None:
        self._estimator, self._tracker = estimator, estimator.tracker(profile=profile)
        self._personal = profile is not None
        self.failures = 0

    def report(self, error: GazeError) -> None:
        self.failures += 1
        log.error("%s", error)

    def run(self, frames: Iterable[Frame], sinks: Sequence[Sink], *, keep_going: bool) -> None:
        with ExitStack() as stack:
            opened: list[Sink] = []
            for frame, faces in self._results(frames, keep_going):
                # Not before there is a result: a run that cannot start replaces no file.
                opened = opened or [stack.enter_context(sink) for sink in sinks]
                for sink in opened:
                    sink.write(frame, faces)

    def _results(
        self, frames: Iterable[Frame], keep_going: bool
    ) -> Iterator[tuple[Frame, list[Face]]]:
        current, failed = None, None
        for frame in frames:
            if frame.source == failed:
                continue
            if frame.source != current:
                current = frame.source
                self._tracker.reset()
            try:
                if frame.still and not self._personal:
                    faces = self._estimator.estimate(frame.image)
                else:
                    faces = self._tracker.update(frame.image, frame.time_s)
            except InputError as error:
                named = InputError(f"{frame.source}: {error}")
                if not keep_going:
                    raise named from None
                failed = frame.source
                self.report(named)
            else:
                yield frame, faces


def at_its_own_pace(source: Source) -> Iterator[Frame]:
    """A recording's frames no sooner than their times, for someone who is watching."""
    started_s = 0.0
    for frame in source:
        now_s = time.perf_counter()
        if frame.number == 0 or now_s > started_s + frame.time_s + 1:
            started_s = now_s - frame.time_s
        source.stopped.wait(started_s + frame.time_s - now_s)
        yield frame
