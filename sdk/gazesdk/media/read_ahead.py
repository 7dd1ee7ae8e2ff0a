"""Decoding on a thread of its own, so that it overlaps with the networks."""

import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator

from gazesdk.media.frames import Frame

_MAX_WAITING_FRAMES, _MAX_WAITING_BYTES = 16, 24 << 20
_POLL_S = 0.1


class ReadAhead:
    """A few frames ahead of the reader or, with `newest_only`, just the last one that came."""

    def __init__(
        self, frames: Iterable[Frame], stopped: threading.Event, newest_only: bool
    ) -> None:
        self._stopped = stopped
        self._waiting: deque[Frame] = deque(maxlen=1 if newest_only else None)
        self._changed = threading.Condition()
        self._wake_at = 0
        self._finished = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._read, args=(frames,), daemon=True)
        self._thread.start()

    def _read(self, frames: Iterable[Frame]) -> None:
        try:
            for frame in frames:
                self._offer(frame)
                if self._stopped.is_set():
                    break
        except Exception as error:
            self._error = error
        finally:
            if isinstance(frames, Generator):
                frames.close()  # frees the camera or the file
            with self._changed:
                self._finished = True
                self._changed.notify()

    def _offer(self, frame: Frame) -> None:
        room = min(_MAX_WAITING_FRAMES, _MAX_WAITING_BYTES // frame.image.nbytes)
        with self._changed:
            self._waiting.append(frame)
            self._changed.notify()
            if self._waiting.maxlen or len(self._waiting) <= room:
                return
            # Sleeping until half is gone spares both threads a wake-up for every frame.
            self._wake_at = room // 2
            while len(self._waiting) > self._wake_at and not self._stopped.is_set():
                self._changed.wait(_POLL_S)

    def __iter__(self) -> Iterator[Frame]:
        while not self._stopped.is_set():
            with self._changed:
                if not self._waiting:
                    if self._finished:
                        break
                    self._changed.wait(_POLL_S)
                    continue
                frame = self._waiting.popleft()
                if len(self._waiting) == self._wake_at:
                    self._changed.notify()
            yield frame
        if self._error and not self._stopped.is_set():
            raise self._error

    def join(self) -> None:
        """Wait for the thread after a stop, but not for a stalled network read."""
        with self._changed:
            self._changed.notify()
        self._thread.join(timeout=1)
