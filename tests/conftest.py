import os
import shutil
import subprocess
import time
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path

# Test workers run side by side, so each keeps its libraries to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

REPOSITORY = Path(__file__).resolve().parents[1]


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not (find_spec("tensorrt") and find_spec("pycuda")):
        pytest.skip("needs an NVIDIA GPU and the tensorrt extra")


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real photographs, clips and peers' models, which is not in the repository."""
    folder = Path(os.environ.get("GAZESDK_TEST_DATA", REPOSITORY.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the real photographs and clips: set GAZESDK_TEST_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def astronaut():
    """A real photograph of one person who looks into the lens, as read-only BGR."""
    from skimage import data

    photograph = data.astronaut()[..., ::-1].copy()
    photograph.flags.writeable = False
    return photograph


@pytest.fixture(scope="session")
def sample():
    """The demo's picture of three rendered people, as read-only BGR."""
    from gazesdk.cli.demo import SAMPLE
    from gazesdk.media.pictures import read_picture

    return read_picture(SAMPLE)


@pytest.fixture(scope="session")
def write_video():
    """`write_video(path, images, times_s=None, ...)` encodes BGR images as a camera would."""
    import av

    def write(path, images, times_s=None, *, codec="h264", prepare=None, **container_options):
        with av.open(f"file:{path}", "w", container_options=container_options) as container:
            stream = container.add_stream(codec, 25, {"preset": "ultrafast", "crf": "12", "g": "5"})
            encoder = stream.codec_context
            encoder.height, encoder.width = images[0].shape[:2]
            encoder.pix_fmt, encoder.bit_rate = "yuv420p", 0 if codec == "h264" else 10**7
            encoder.time_base = tick_s = Fraction(1, 1000 if times_s else 25)
            if prepare:
                prepare(stream)
            for number, image in enumerate(images):
                frame = av.VideoFrame.from_ndarray(image, format="bgr24")
                frame.pts = round(times_s[number] * 1000) if times_s else number
                frame.time_base = tick_s
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        return path

    return write


@pytest.fixture(scope="session")
def real_builder():
    """The engine builder of `export.trt` on TensorRT-RTX, which builds without a GPU."""
    from export.engines import EngineBuilder
    from gazesdk.backends.tensorrt_library import TensorRT

    return EngineBuilder(TensorRT(pytest.importorskip("tensorrt_rtx")), 512 << 20)


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    """The environment of a 16:10 virtual screen with a window manager, which full screen needs."""
    if not all(map(shutil.which, ("Xvfb", "openbox", "xdotool"))):
        pytest.skip("needs Xvfb, openbox and xdotool")
    home = tmp_path_factory.mktemp("desktop")
    command = "Xvfb -displayfd 1 -screen 0 960x600x24 -nolisten tcp -noreset"
    with subprocess.Popen(command.split(), stdout=subprocess.PIPE, text=True) as server:
        environment = os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        with subprocess.Popen(
            ["openbox", "--startup", f"touch {home / 'ready'}"],
            env=environment | {"HOME": str(home)},
        ) as manager:
            deadline_s = time.monotonic() + 30
            while not (home / "ready").exists() and time.monotonic() < deadline_s:
                time.sleep(0.05)
            yield environment
            manager.terminate()
        server.terminate()
