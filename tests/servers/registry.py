"""Two Schema Registries on loopback: Apicurio's, and a small one that fails on request.

The small one also has what that release of Apicurio lacks of Confluent's API: UUIDs, and Protobuf descriptors.
"""

import base64
import json
import subprocess
import threading
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.servers.process import Process, free_port, install, wait_for

_APICURIO = "io.apicurio:apicurio-registry-app:2.3.1.Final:tar.gz:all"


class Apicurio(Process):
    def __init__(self, folder):
        copy = ["-q", "-B", "dependency:copy", f"-Dartifact={_APICURIO}"]
        (archive,) = install("apicurio", "mvn", lambda target: [*copy, f"-DoutputDirectory={target}"]).glob("*.tar.gz")
        subprocess.run(["tar", "-xzf", archive, "-C", folder], check=True)
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/apis/ccompat/v6"
        command = ["java", "-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dquarkus.http.host=127.0.0.1"]
        super().__init__([*command, f"-Dquarkus.http.port={port}", "-jar", *folder.glob("*.jar")], folder / "log")

    def start(self):
        super().start()
        wait_for(self._answers, lambda: f"Apicurio to start:\n{self.log}", seconds=120, interval=0.3)
        return self

    def _answers(self):
        try:
            with urllib.request.urlopen(f"{self.url}/subjects", timeout=30):
                return True
        except OSError:
            return False


class SmallRegistry(ThreadingHTTPServer):
    """`fault` is None, "hang up", "stall", or the status and the body of every answer."""

    def __init__(self, login=None):
        super().__init__(("127.0.0.1", free_port()), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.login, self.fault, self.requests = login, None, 0
        self.schemas, self.closing = [], threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def register(self, subject, body):
        earlier = [item for item in self.schemas if item["subject"] == subject]
        if same := [item for item in earlier if item["schema"] == body["schema"]]:
            return same[0]
        names = {"id": len(self.schemas) + 1, "guid": str(uuid.uuid4()), "subject": subject}
        self.schemas.append(body | names | {"version": len(earlier) + 1})
        return self.schemas[-1]

    def look_up(self, path, query):
        match path:
            case ["schemas", "types"]:
                return 200, ["AVRO", "JSON", "PROTOBUF"]
            case ["schemas", "ids" | "guids", key]:
                found = [item for item in self.schemas if key in (str(item["id"]), item["guid"])]
            case ["subjects", subject, "versions", version]:
                found = [item for item in self.schemas if (item["subject"], str(item["version"])) == (subject, version)]
            case _:
                return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}
        if not found:
            return 404, {"error_code": 40403, "message": "Schema not found"}
        as_text = found[0].get("schemaType") == "PROTOBUF" and "format=serialized" not in query
        return 200, found[0] | ({"schema": "message SourceText {}"} if as_text else {})

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry = self.server
        registry.requests += 1
        path, _, query = self.path.partition("?")
        offered = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        while registry.fault == "stall" and not registry.closing.wait(0.05):
            pass
        if isinstance(fault := registry.fault, tuple):
            self._reply(*fault)
        elif fault is None and registry.login not in (None, offered):
            # As a careless proxy might.
            self._reply(401, {"error_code": 401, "message": f"Unauthorized: {offered}"})
        elif fault is None:
            self._reply(*registry.look_up([unquote(part) for part in path.split("/")[1:]], query))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.fault:
            self.do_GET()
            return
        self._reply(200, self.server.register(unquote(self.path.partition("?")[0].split("/")[2]), json.loads(body)))

    def _reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass
