import logging
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice, pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazesdk.errors import InputError
from gazesdk.media import video
from gazesdk.media.frames import url_label
from gazesdk.media.sources import open_source

CSI_PIPELINE = (
    "nvarguscamerasrc ! video/x-raw(memory:NVMM),width=1280,height=720 ! nvvidconv ! "
    "video/x-raw,format=BGRx ! videoconvert ! video/x-raw,format=BGR ! appsink drop=true"
)


@pytest.fixture
def serve():
    """Starts a web server on loopback, and gives its host and port."""
    servers = []

    def start(handler):
        handler.log_message = lambda *_: None
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def mjpeg_camera(visits):
    """An IP camera at 100 frames a second. Each visit is an HTTP error or (frames, stall in s).

    A frame's grey level is 60 times the number of its visit.
    """
    visits = enumerate(visits)

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            number, visit = next(visits, (0, 503))
            if isinstance(visit, int):
                return self.send_error(visit)
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            jpeg = cv2.imencode(".jpg", np.full((48, 64, 3), 60 * number, np.uint8))[1].tobytes()
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            with suppress(OSError):
                for _ in range(visit[0]):
                    self.wfile.write(head.encode() + jpeg + b"\r\n")
                    time.sleep(0.01)
            time.sleep(visit[1])

    return Camera


def test_a_slow_reader_gets_the_newest_frame_and_true_times(serve):
    with open_source(f"http://{serve(mjpeg_camera([(999, 0)]))}/video") as source:
        assert source.live
        frames, arrivals_s = [], []
        for frame in islice(source, 5):
            frames.append(frame)
            arrivals_s.append(time.perf_counter())
            time.sleep(0.3)
    assert all(later.number - earlier.number > 3 for earlier, later in pairwise(frames))
    # Motion JPEG has no time stamps, and FFmpeg's guess of 25 frames a second would be wrong.
    elapsed_s = arrivals_s[-1] - arrivals_s[1]
    assert frames[-1].time_s - frames[1].time_s == pytest.approx(elapsed_s, rel=0.3)


@pytest.mark.parametrize("stall_s", [0, 5])
def test_a_dropped_or_stalled_stream_reconnects(serve, caplog, monkeypatch, stall_s):
    monkeypatch.setattr(video, "_OPEN_AND_READ_TIMEOUT_S", (10, 0.5))
    host = serve(mjpeg_camera([(60, stall_s), 503, (999, 0)]))
    frames = []
    with open_source(f"HTTP://admin:hunter2@{host}/video?key=hunter2") as source:
        for frame in source:
            frames.append(frame)
            if frame.image.mean() > 100:
                break
    assert all(b.number > a.number and b.time_s > a.time_s for a, b in pairwise(frames))
    assert frames[-1].time_s - frames[-2].time_s > 0.5, "the outage is on the clock"
    assert {frame.source for frame in frames} == {f"http://{host}"}
    lost, back = (record.message for record in caplog.records if record.levelno >= logging.WARNING)
    assert lost.endswith("reconnecting")
    assert back.endswith("reconnected")
    assert "hunter2" not in caplog.text


def test_a_refused_login_is_an_error_without_the_password(serve, capfd):
    host = serve(mjpeg_camera([401, 401]))
    with pytest.raises(InputError, match=f"http://{host}: .*401") as caught:
        open_source(f"http://admin:hunter2@{host}/video")
    assert caught.value.__suppress_context__
    assert "hunter2" not in str(caught.value) + "".join(capfd.readouterr())


def test_a_recording_on_a_web_server_is_read_whole_and_once(serve, tmp_path, write_video):
    write_video(tmp_path / "a.mkv", [np.zeros((48, 64, 3), np.uint8)] * 30)

    class Files(SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=tmp_path)

    with open_source(f"http://{serve(Files)}/a.mkv") as source:
        assert [frame.number for frame in source] == list(range(30))


@given(
    password=st.text("@/:?#%& ", max_size=3).map(lambda odd: f"4711{odd}4711"),
    form=st.sampled_from(
        [
            "rtsp://admin:{}@camera:554/live",
            "rtsp://camera/user=admin&password={}&channel=1",
            "http://camera/video?pwd={}",
            "rtmp://camera/live/{}",
        ]
    ),
)
def test_no_form_of_password_reaches_a_label(password, form):
    assert "4711" not in url_label(form.format(password))


@pytest.mark.parametrize("text", ["rtsp:/admin:hunter2@camera", "admin:hunter2@camera/live"])
def test_a_mistyped_url_is_not_echoed(text):
    with pytest.raises(InputError, match="the source: no such file"):
        open_source(text)


@pytest.fixture
def captures(monkeypatch):
    """Stands in for OpenCV's capture: each one gives three frames and is then unplugged."""
    opened = []

    class Capture:
        def __init__(self, *arguments):
            self.arguments, self.settings, self.left, self.released = arguments, {}, 3, False
            opened.append(self)

        def isOpened(self):
            return self.arguments[0] != 9

        def set(self, key, value):
            self.settings[key] = value

        def grab(self):
            time.sleep(0.02)
            self.left -= 1
            return self.left >= 0

        def retrieve(self):
            return True, np.full((48, 64), len(opened), np.uint8)

        def release(self):
            self.released = True

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    return opened


def test_an_unplugged_camera_is_opened_again_at_the_same_size(captures):
    with open_source("0", size_px=(1280, 720)) as source:
        frame = next(frame for frame in source if frame.image.max() >= 2)
    assert (frame.source, frame.image.shape) == ("camera:0", (48, 64, 3))
    assert all(capture.settings[cv2.CAP_PROP_FRAME_WIDTH] == 1280 for capture in captures)
    assert all(capture.released for capture in captures)


def test_a_missing_camera_is_an_error(captures):
    with pytest.raises(InputError, match="camera:9: cannot be opened"):
        open_source(9)


def test_a_gstreamer_pipeline_goes_to_opencv_and_stays_out_of_labels(captures, monkeypatch):
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda _: False)
    with pytest.raises(InputError, match="built without GStreamer"):
        open_source(CSI_PIPELINE)
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda _: True)
    with open_source(CSI_PIPELINE) as source:
        assert next(iter(source)).source == "gstreamer:nvarguscamerasrc"
    assert captures[0].arguments == (CSI_PIPELINE, cv2.CAP_GSTREAMER)
