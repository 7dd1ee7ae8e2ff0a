"""Writing files so that a reader sees the old one or the new one, never a part."""

import os
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A name to write to, which becomes `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        if draft.exists():
            draft.unlink()


def write_files(files: dict[Path, bytes], *, durable: bool = True) -> None:
    """All are written in full before the first takes its name, in the order given.

    `durable` waits for the disk, so that this holds through a power cut too.
    """
    with ExitStack() as stack:
        for path, data in reversed(files.items()):  # a stack ends in the opposite order
            with stack.enter_context(drafted(path)).open("xb") as file:
                file.write(data)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
