"""A frame, and how sources are named in outputs and messages."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from gazesdk.arrays import Pixels


class Frame(NamedTuple):
    """An upright BGR picture. `number` and `time_s` start from zero in each source.

    A live source skips the numbers of the frames that it drops. `still` marks a picture that is
    not part of a video.
    """

    source: str
    number: int
    time_s: float
    image: Pixels
    still: bool = False


def path_label(path: Path) -> str:
    """A path as valid Unicode, whatever bytes its name is made of."""
    return os.fsencode(path).decode(errors="backslashreplace")


def url_label(url: str) -> str:
    """The scheme, host and port only: cameras take passwords in the path and the query too."""
    scheme, _, rest = url.partition("://")
    authority = re.split("[/?#]", rest, maxsplit=1)[0]
    host = authority.rpartition("@")[2]
    # An unescaped "/" in a password would make its first half look like the host.
    ambiguous = "@" in rest[len(authority) :]
    if ambiguous or not re.fullmatch(r"([\w.-]+|\[[\w:.%]+\])(:\d{1,5})?", host):
        host = "..."
    return f"{scheme}://{host}"
