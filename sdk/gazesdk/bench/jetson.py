"""A Jetson's power mode, clocks and watts, from the files in which Linux reports them."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import fmean

_SAMPLE_EVERY_S = 0.1


class Jetson:
    """What the system does not report is left out."""

    def __init__(self, root: Path = Path("/")) -> None:
        self._root = root

    def power_mode(self) -> str | None:
        status = self._root / "var/lib/nvpmodel/status"
        with suppress(OSError, ValueError, IndexError):
            number = int(status.read_text().split()[0].removeprefix("pmode:"))
            modes = (self._root / "etc/nvpmodel.conf").read_text(errors="replace")
            named = re.search(rf"^< POWER_MODEL ID={number} NAME=(\S+)", modes, re.MULTILINE)
            return named[1] if named else str(number)
        return None

    def read(self) -> dict[str, float]:
        readings = {}
        clocks = (
            ("cpu_mhz", "sys/devices/system/cpu/cpufreq/policy0/scaling_cur_freq", 1e3),
            ("gpu_mhz", "sys/class/devfreq/*g[ap][u1]*/cur_freq", 1e6),  # gpu, or ga10b
        )
        for name, pattern, per_mhz in clocks:
            for path in sorted(self._root.glob(pattern))[:1]:
                with suppress(OSError, ValueError):
                    readings[name] = int(path.read_text()) / per_mhz
        for label in self._root.glob("sys/class/hwmon/hwmon*/in[123]_label"):
            with suppress(OSError, ValueError):
                millivolts, milliamps = (
                    int(label.with_name(f"{kind}{label.name[2]}_input").read_text())
                    for kind in ("in", "curr")
                )
                readings[f"{label.read_text().strip()}_w"] = millivolts * milliamps / 1e6
        return readings

    @contextmanager
    def averaging(self) -> Iterator[dict[str, float]]:
        """Gives a dictionary that holds the mean readings once the block has ended."""
        samples, means, done = defaultdict(list), dict[str, float](), threading.Event()

        def sample() -> None:
            while True:
                for name, value in self.read().items():
                    samples[name].append(value)
                if done.wait(_SAMPLE_EVERY_S):
                    return

        thread = threading.Thread(target=sample)
        thread.start()
        try:
            yield means
        finally:
            done.set()
            thread.join()
        means.update({name: fmean(values) for name, values in samples.items()})
