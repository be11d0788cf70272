"""/metrics, /healthz, /readyz, and the live report at /."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from typing import Any

from prometheus_client import MetricsHandler
from prometheus_client.exposition import gzip_accepted

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.metrics import REGISTRY
from topicwire.pipeline.report.live import Body, LiveReport
from topicwire.pipeline.report.page import security_policy
from topicwire.pipeline.service.status import Status

_BYTES_AT_ONCE = 1 << 18


@contextmanager
def serve_endpoints(host: str, port: int, status: Status) -> Iterator[None]:
    probes = {"/healthz": status.why_not_healthy, "/readyz": status.why_not_ready}
    report = LiveReport(lambda: status.overview)

    class Handler(MetricsHandler):
        registry = REGISTRY
        timeout = 10

        def do_GET(self) -> None:
            path, _, query = self.path.partition("?")
            if path == "/metrics":
                super().do_GET()
            elif path in probes:
                problem = probes[path]()
                self._reply(HTTPStatus.SERVICE_UNAVAILABLE if problem else HTTPStatus.OK, problem or status.phase)
            elif path != "/":
                self._reply(HTTPStatus.NOT_FOUND, "try /, /metrics, /healthz or /readyz")
            elif not (rendering := report.rendering()):
                self._reply(HTTPStatus.SERVICE_UNAVAILABLE, "too many readers are waiting for the report")
            elif query == "content":
                self._send_report(rendering.content, "application/json")
            else:
                self._send_report(rendering.page, "text/html; charset=utf-8")

        def _send_report(self, body: Body, content_type: str) -> None:
            unchanged = self.headers["If-None-Match"] == body.tag
            compress = gzip_accepted(self.headers.get("Accept-Encoding", ""))
            data = body.gzipped if compress else body.plain
            self.send_response(HTTPStatus.NOT_MODIFIED if unchanged else HTTPStatus.OK)
            self.send_header("ETag", body.tag)
            self.send_header("Cache-Control", "no-cache")
            self.send_header("Vary", "Accept-Encoding")
            self.send_header("Content-Security-Policy", f"{security_policy(live=True)}; frame-ancestors 'none'")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(data)))
            if compress:
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            # The timeout covers a whole call, and a large page may take longer over a slow link.
            for start in range(0, 0 if unchanged else len(data), _BYTES_AT_ONCE):
                self.wfile.write(data[start : start + _BYTES_AT_ONCE])

        def _reply(self, code: HTTPStatus, text: str) -> None:
            self.send_response(code)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.end_headers()
            self.wfile.write(f"{text}\n".encode())

    class Server(ThreadingHTTPServer):
        def handle_error(self, request: Any, client_address: Any) -> None:
            """A scraper that hangs up is not worth a traceback in the log."""

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise UserError(
            f"cannot serve metrics on {host}:{port}: {error.strerror}", "Change --metrics-port or --metrics-host."
        ) from error
    with server:
        threading.Thread(target=server.serve_forever, args=(0.2,), name="endpoints", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
