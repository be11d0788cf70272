"""/metrics, /healthz and /readyz."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from typing import Any

from prometheus_client import MetricsHandler

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.metrics import REGISTRY
from topicwire.pipeline.service.status import Status


@contextmanager
def serve_endpoints(host: str, port: int, status: Status) -> Iterator[None]:
    probes = {"/healthz": status.why_not_healthy, "/readyz": status.why_not_ready}

    class Handler(MetricsHandler):
        registry = REGISTRY
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                super().do_GET()
            elif path in probes:
                problem = probes[path]()
                self._reply(HTTPStatus.SERVICE_UNAVAILABLE if problem else HTTPStatus.OK, problem or status.phase)
            else:
                self._reply(HTTPStatus.NOT_FOUND, "try /metrics, /healthz or /readyz")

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
