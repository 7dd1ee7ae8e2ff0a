"""A live page, for a device without a display.

The page's address holds a random secret, so neither another web site (even by DNS rebinding) nor
another user of the machine can read it. Frames are drawn and encoded only while someone watches.
"""

import hmac
import logging
import secrets
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from socketserver import TCPServer

import cv2

from gazesdk.drawing import draw_faces
from gazesdk.errors import GazeError
from gazesdk.geometry.camera import Camera
from gazesdk.media.frames import Frame
from gazesdk.media.records import frame_record, json_line
from gazesdk.media.sinks import Sink
from gazesdk.results import Face

_LONGEST_SIDE_PX = 1280
_FILES = {"": ("page.html", "text/html"), "page.js": ("page.js", "text/javascript")}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

log = logging.getLogger(__name__)


class Page(Sink):
    """Serves the newest frame at `url`, which is known once the sink is open."""

    def __init__(self, host: str = "127.0.0.1", port: int = 0, camera: Camera | None = None):
        self._address, self._camera = (host, port), camera
        self.secret = secrets.token_urlsafe(12)
        self._newest: tuple[Frame, list[Face]] | None = None
        self._serial = 0
        self._arrivals_s: deque[float] = deque(maxlen=30)
        self._changed = threading.Condition()

    def open(self) -> None:
        host, port = self._address
        try:
            self._server = _Server(self._address, self)
        except OSError as error:
            raise GazeError(f"cannot listen on {host}:{port}: {error.strerror}") from None
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        self.url = f"http://{name}:{self._server.server_address[1]}/{self.secret}/"
        log.info("The live page is at %s", self.url)

    def write(self, frame: Frame, faces: list[Face]) -> None:
        with self._changed:
            self._newest = frame, faces
            self._serial += 1
            self._arrivals_s.append(time.perf_counter())
            self._changed.notify_all()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def after(self, serial: str) -> bytes:
        """The newest frame as JSON, once there is one that the viewer has not seen; else null."""
        with self._changed:
            fresh = self._changed.wait_for(lambda: self._newest and str(self._serial) != serial, 2)
            if not fresh or self._newest is None:
                return b"null"
            (frame, faces), arrivals_s = self._newest, self._arrivals_s
            rate = (len(arrivals_s) - 1) / max(arrivals_s[-1] - arrivals_s[0], 1e-6)
            record = {**frame_record(frame, faces), "serial": self._serial, "rate": rate}
        image = draw_faces(frame.image, faces, self._camera)
        if (scale := _LONGEST_SIDE_PX / max(image.shape)) < 1:
            image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        jpeg = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, 80))[1]
        return json_line({**record, "jpeg": jpeg.tobytes()})


class _Server(ThreadingHTTPServer):
    def __init__(self, address: tuple[str, int], page: Page) -> None:
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        self.page = page
        super().__init__(address, _Handler)

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # without HTTPServer's reverse DNS look-up


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 10

    def handle(self) -> None:
        with suppress(OSError):  # the viewer left
            super().handle()

    def do_GET(self) -> None:
        secret, slash, rest = self.path[1:].partition("/")
        name, _, serial = rest.partition("?after=")
        if not slash or not hmac.compare_digest(secret.encode(), self.server.page.secret.encode()):
            self._reply(403, "text/plain", b"Open the whole address that gazesdk printed.\n")
        elif name == "frame":
            self._reply(200, "application/json", self.server.page.after(serial))
        elif name in _FILES:
            file, kind = _FILES[name]
            self._reply(200, kind, files("gazesdk.media").joinpath(file).read_bytes())
        else:
            self._reply(404, "text/plain", b"Not found.\n")

    def _reply(self, status: int, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        for header in _HEADERS.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """Requests are not logged: each holds the secret."""
