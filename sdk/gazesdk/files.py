"""Writing files so that a reader sees the old one or the new one, never a part."""

import os
import uuid
from pathlib import Path


def write_files(files: dict[Path, bytes], *, durable: bool = True) -> None:
    """All are written in full before the first takes its name, in the order given.

    `durable` waits for the disk, so that this holds through a power cut too.
    """
    drafts = {path: path.with_name(f".{uuid.uuid4().hex}.part") for path in files}
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("xb") as file:
                file.write(files[path])
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
