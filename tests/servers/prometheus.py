"""A real Prometheus on loopback, with the configuration and the rules that deploy/ ships."""

import json
import shutil
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

import yaml

from tests.servers.process import Process, free_port, unavailable, wait_for

CONFIG = Path(__file__).parents[2] / "deploy" / "prometheus" / "prometheus.yml"
RULES = CONFIG.with_name("alerts.yml")


def _program(name):
    return shutil.which(name) or unavailable(f"{name} is not on PATH; Debian has it in the package prometheus")


def promtool(*arguments):
    result = subprocess.run([_program("promtool"), *arguments], capture_output=True, text=True, timeout=200)
    assert result.returncode == 0, result.stdout + result.stderr


def alerts():
    return [rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"] if "alert" in rule]


class LocalPrometheus(Process):
    """It scrapes these ports of this machine, several times a second."""

    def __init__(self, folder, ports):
        folder.mkdir()
        config = yaml.safe_load(CONFIG.read_text())
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        [job] = config["scrape_configs"]
        job["static_configs"] = [{"targets": [f"127.0.0.1:{port}" for port in ports]}]
        (folder / CONFIG.name).write_text(yaml.safe_dump(config))
        shutil.copy(RULES, folder)
        self.address = f"127.0.0.1:{free_port()}"
        command = [_program("prometheus"), f"--config.file={folder / CONFIG.name}"]
        command += [f"--storage.tsdb.path={folder / 'data'}", f"--web.listen-address={self.address}"]
        super().__init__(command, folder / "prometheus.log")

    def start(self):
        super().start()
        wait_for(lambda: "ready to receive web requests" in self.log, lambda: f"Prometheus to start:\n{self.log}")
        return self

    def ask(self, path, **parameters):
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        try:
            with urllib.request.urlopen(url, timeout=30) as response:
                return json.load(response)["data"]
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{parameters}: {error.read().decode()}") from None

    def query(self, expression):
        """Each series' labels and value, now."""
        return [(item["metric"], float(item["value"][1])) for item in self.ask("query", query=expression)["result"]]
