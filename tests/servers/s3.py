"""A real S3 server, SeaweedFS, on loopback with made-up credentials."""

import json
import shutil
import subprocess
import time

from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.servers.process import Process, free_port, install, is_listening, wait_for

BUCKET = "snapshots"
KEY, SECRET = "test-key", "test-secret"


def s3_environment(port):
    """Without credentials, a client would go looking for them at a cloud's metadata address."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
    }


def _weed():
    if found := shutil.which("weed"):
        return found
    arguments = ["create", "-q", "-y", "-c", "conda-forge", "seaweedfs", "-p"]
    return install("seaweedfs", "micromamba", lambda folder: [*arguments, folder]) / "bin" / "weed"


class LocalS3(Process):
    def __init__(self, folder):
        (folder / "data").mkdir(parents=True)
        identity = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self._ports = {part: (free_port(), free_port()) for part in ("master", "volume", "filer", "s3")}
        self.port = self._ports["s3"][0]
        self.environment = s3_environment(self.port)
        command = [_weed(), "-logtostderr", "server", "-s3", f"-dir={folder / 'data'}", f"-s3.config={folder}/s3.json"]
        command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"]
        command += ["-master.volumeSizeLimitMB=1024", "-volume.max=50", "-master.electionTimeout=1s"]
        for part, (port, grpc_port) in self._ports.items():
            command += [f"-{part}.port={port}", f"-{part}.port.grpc={grpc_port}"]
        super().__init__(command, folder / "weed.log")

    def start(self):
        super().start()
        wait_for(lambda: is_listening(self.port), lambda: f"SeaweedFS to start:\n{self.log}")
        master = "127.0.0.1:{}.{}".format(*self._ports["master"])
        shell = [self.command[0], "shell", f"-master={master}"]
        subprocess.run(shell, input=f"s3.bucket.create -name {BUCKET}\n", text=True, capture_output=True, timeout=60)
        # It takes one write at once, and then none until it has warmed up.
        for _ in range(2):
            wait_for(self._accepts_writes, lambda: f"SeaweedFS to accept writes:\n{self.log}")
            time.sleep(0.5)
        return self

    def _accepts_writes(self):
        config = {name.lower(): value for name, value in self.environment.items()}
        try:
            S3Store(BUCKET, config=config, client_options={"allow_http": True}).put("ready", b"ready")
        except BaseError, OSError:
            return False
        return True
