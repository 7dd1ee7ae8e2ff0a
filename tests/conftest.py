import os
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
