"""What the test servers share: ports, waiting, installing, and a process that can be killed or frozen."""

import fcntl
import os
import random
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

INSTALL_FOLDER = Path(__file__).parents[2] / ".services"
_ports_given = set()


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    """From below the range for outgoing connections, one of which could otherwise take it during a restart."""
    while True:
        port = random.SystemRandom().randrange(15_000, 32_000)
        with socket.socket() as probe:
            if port not in _ports_given and probe.connect_ex(("127.0.0.1", port)) != 0:
                _ports_given.add(port)
                return port


def wait_for(condition, what, seconds=60, interval=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what() if callable(what) else what}"
        time.sleep(interval)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def install(name, tool, make_arguments):
    """Run an installer once for each checkout, and return the folder that it filled."""
    folder = INSTALL_FOLDER / name
    INSTALL_FOLDER.mkdir(exist_ok=True)
    with (INSTALL_FOLDER / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            if not shutil.which(tool):
                unavailable(f"{name} is installed with {tool}, which is not on PATH")
            shutil.rmtree(folder, ignore_errors=True)
            result = subprocess.run([tool, *make_arguments(folder)], capture_output=True, text=True)
            if result.returncode:
                unavailable(f"{tool} could not install {name}: {(result.stdout + result.stderr)[-500:]}")
            (folder / "installed").touch()
    return folder


class Process:
    def __init__(self, command, log_path, env=None):
        self.command, self.log_path, self.env = [str(part) for part in command], log_path, env
        self.popen = None

    def start(self):
        with self.log_path.open("ab") as log:
            self.popen = subprocess.Popen(self.command, stdout=log, stderr=log, env=self.env, stdin=subprocess.DEVNULL)
        return self

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    @property
    def running(self):
        return self.popen.poll() is None

    @property
    def frozen(self):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(self.popen.pid)], capture_output=True, text=True)
        return state.stdout.strip().startswith("T")

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def freeze(self):
        self.popen.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.popen.send_signal(signal.SIGCONT)
