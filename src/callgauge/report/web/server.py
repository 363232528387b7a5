"""The viewer's server: read-only, on loopback, and deaf to other sites."""

import re
import sys
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from callgauge.core.errors import CallgaugeError, InputError
from callgauge.report.web import page

Routes = Mapping[str, Callable[[Mapping[str, str]], object]]

USUAL_PORT = 7575
# Any other name is a site that has pointed its own DNS here. The port may differ, in a tunnel.
_OUR_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Server(ThreadingHTTPServer):
    def __init__(self, routes: Routes, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.routes = routes
        self.page = page.viewer().encode()
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # A browser may hang up at any time.
            super().handle_error(request, client_address)


def listen(routes: Routes, port: int | None) -> Server:
    """Without a port, the usual one, so that links stay good; if that is taken, any."""
    try:
        return Server(routes, USUAL_PORT if port is None else port)
    except OSError as error:
        if port is None:
            return listen(routes, 0)
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from error


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        answer = self.server.routes.get(path.removeprefix("/api/"))
        if not _OUR_HOST.fullmatch(self.headers.get("Host", "")):
            self._refuse(HTTPStatus.FORBIDDEN, f"The viewer answers only at {self.server.url}")
        elif path == "/":
            self._send(HTTPStatus.OK, "text/html; charset=utf-8", self.server.page)
        elif not answer:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        else:
            try:
                body = msgspec.json.encode(answer(dict(parse_qsl(query))))
            except CallgaugeError as error:
                self._refuse(HTTPStatus.BAD_REQUEST, str(error))
            else:
                self._send(HTTPStatus.OK, "application/json", body)

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send(status, "text/plain; charset=utf-8", reason.encode(errors="replace"))

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        headers = {"Content-Type": kind, "Content-Length": str(len(body))}
        for name, value in (headers | _HEADERS).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
