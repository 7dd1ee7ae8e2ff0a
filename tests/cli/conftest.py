import subprocess
import sys
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from gazesdk.cli.main import main


@pytest.fixture
def gazesdk(tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def start(tmp_path):
    """Starts the command as a process, which ends with the test."""
    with ExitStack() as stack:

        def start(*words, **options):
            command = [sys.executable, "-m", "gazesdk", *map(str, words)]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = subprocess.Popen(command, cwd=tmp_path, text=True, **pipes, **options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture(scope="session")
def long_video(tmp_path_factory, write_video, sample):
    """Three people, for 16 s."""
    return write_video(
        tmp_path_factory.mktemp("video") / "three.mp4", [sample[::2, ::2].copy()] * 400
    )
