import json
import os
import re
import shutil
import socket
import subprocess
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest


@pytest.fixture
def url(start, long_video):
    process = start("run", long_video, "--listen", "0")
    return re.search(r"http://\S+", process.stderr.readline())[0]


def get(url, path):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=30)
    connection.request("GET", path)
    return connection.getresponse()


def test_the_page_is_on_loopback_and_needs_its_secret(url):
    assert urlsplit(url).hostname == "127.0.0.1"
    assert [get(url, path).status for path in ("/", "/frame", "/guess/frame")] == [403] * 3
    response = get(url, urlsplit(url).path + "frame")
    assert response.headers["Access-Control-Allow-Origin"] is None
    assert len(json.load(response)["faces"]) == 3


def test_a_browser_shows_the_angles_and_the_frame_rate(url, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    options = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    command = ["chromium", *options.split(), f"--user-data-dir={tmp_path / 'browser'}"]
    page = subprocess.run(
        [*command, "--virtual-time-budget=300", url], capture_output=True, text=True, timeout=120
    ).stdout
    assert re.findall(r">#(\d)<", page) == ["1", "2", "3"]
    assert len(re.findall(r">[+-]\d+\.\d°<", page)) == 6
    assert "frames/s" in page and 'src="data:image/jpeg;base64,/9j/' in page


def test_a_port_in_use_is_an_error(gazesdk, long_video):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = gazesdk("run", long_video, "--listen", taken.getsockname()[1])
    assert (result.exit_code, "cannot listen" in result.stderr) == (1, True)


def test_the_window_closes_on_q(start, desktop, long_video, tmp_path):
    process = start("run", long_video, "--show", "--jsonl", "out.jsonl", env=desktop)
    find = ["xdotool", "search", "--sync", "--onlyvisible", "--name", "^gazesdk$"]
    subprocess.run(find, env=desktop, check=True, timeout=60)
    while process.poll() is None:
        subprocess.run(["xdotool", "key", "q"], env=desktop, check=True)
        time.sleep(0.2)
    assert process.returncode == 0
    assert 0 < len((tmp_path / "out.jsonl").read_text().splitlines()) < 400


def test_without_a_display_the_window_says_what_to_use(start, long_video):
    process = start("run", long_video, "--show", env=os.environ | {"DISPLAY": ""})
    assert (process.wait(60), "--serve" in process.stderr.read()) == (1, True)
