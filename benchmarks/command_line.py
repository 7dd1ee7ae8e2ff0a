"""`gazesdk run`: its rate beside decoding and tracking alone, and on longer inputs."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av

from benchmarks.clips import read_frames
from benchmarks.report import Row
from benchmarks.scaling import track_all
from benchmarks.timing import best_seconds
from gazesdk import Estimator
from gazesdk.media.pictures import write_picture
from gazesdk.media.video import Video
from gazesdk.media.video_writer import VideoWriter

_RUN = """
import sys
from gazesdk.bench.session import peak_memory_mb
from gazesdk.cli.main import main
main(sys.argv[1:], standalone_mode=False)
print(peak_memory_mb())
"""


def rates(clip: Path, model: str, rounds: int) -> Iterator[Row]:
    """Rates are of the frames that a longer video adds, so start-up is left out."""
    estimator = Estimator(model)
    for height_px in (None, 720, 1080):
        with TemporaryDirectory() as folder:
            source = _enlarged(clip, Path(folder, "large.mp4"), height_px) if height_px else clip
            short, long = (_looped(source, Path(folder, f"{n}.mkv"), n) for n in (1, 10))
            images = [frame.image for frame in Video(short)]
            calls: dict[str, Callable[[], object]] = {
                "short": partial(_run, short, model),
                "long": partial(_run, long, model),
                "decode": partial(_decode, long),
                "track": partial(track_all, estimator, images),
            }
            took_s = best_seconds(calls, rounds)
        decode, track = 10 * len(images) / took_s["decode"], len(images) / took_s["track"]
        whole = 9 * len(images) / (took_s["long"] - took_s["short"])
        yield {
            "height": str(len(images[0])),
            "decoding, frames/s": decode,
            "track, frames/s": track,
            "run --jsonl, frames/s": whole,
            "share of the slower": whole / min(decode, track),
        }


def longer(clip: Path, model: str) -> Iterator[Row]:
    """A video and a folder, and each ten times as long. Times include start-up."""
    frames = read_frames(clip)
    with TemporaryDirectory() as folder:
        for loops in (3, 30):
            (pictures := Path(folder, str(loops))).mkdir()
            for number, frame in enumerate(frames * loops):
                write_picture(pictures / f"{number}.jpg", frame.image)
            video = _looped(clip, pictures.with_suffix(".mkv"), loops)
            for kind, source in ("video", video), ("folder", pictures):
                began_s, memory_mb = time.perf_counter(), _run(source, model)
                took_s = time.perf_counter() - began_s
                lines = source.with_suffix(".jsonl").read_bytes().count(b"\n")
                yield {"input": kind, "frames": str(lines), "s": took_s, "memory, MB": memory_mb}


def _run(source: Path, model: str) -> float:
    """The run's peak memory in megabytes."""
    options = "--model", model, "--quiet", "--jsonl", str(source.with_suffix(".jsonl"))
    return float(subprocess.check_output([sys.executable, "-c", _RUN, "run", source, *options]))


def _decode(video: Path) -> int:
    return sum(1 for _ in Video(video))


def _enlarged(clip: Path, path: Path, height_px: int) -> Path:
    writer = VideoWriter(path)
    for frame in read_frames(clip, height_px):
        writer.write(frame.image, frame.time_s)
    writer.close()
    return path


def _looped(clip: Path, path: Path, loops: int) -> Path:
    with av.open(str(clip)) as source, av.open(str(path), "w") as copy:
        stream = source.streams.video[0]
        target, length = copy.add_stream_from_template(stream), 0
        for loop in range(loops):
            source.seek(0)
            for packet in source.demux(stream):
                if packet.pts is not None and packet.dts is not None:
                    length = max(length, packet.pts + (packet.duration or 1))
                    packet.pts, packet.dts = packet.pts + loop * length, packet.dts + loop * length
                    packet.stream = target
                    copy.mux(packet)
    return path
