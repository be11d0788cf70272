"""Compose and Kubernetes files pass their own tools, and give topicwire settings that it takes."""

import json
import re
import subprocess
from pathlib import Path

import click
import kubernetes_validate
import pytest
import yaml

from tests.servers.process import install
from topicwire.pipeline.cli import cli
from topicwire.pipeline.service.supervisor import STOP_DEADLINE_SECONDS

ROOT = Path(__file__).parents[2]
IMAGE_VARIABLES = dict(re.findall(r"(TOPICWIRE_\w+)=(\S+)", (ROOT / "deploy" / "Dockerfile").read_text()))


def run_tool(name, *arguments):
    folder = install(name, "micromamba", lambda folder: ["create", "-q", "-y", "-c", "conda-forge", name, "-p", folder])
    return subprocess.check_output([folder / "bin" / name, *arguments], cwd=ROOT, text=True)


def settings_of(arguments, variables, monkeypatch):
    """As the command would read them in the image. A variable that it does not read is a mistake."""
    command = cli.commands[arguments[0]]
    ours = {name: value for name, value in (IMAGE_VARIABLES | variables).items() if name.startswith("TOPICWIRE_")}
    assert ours.keys() <= {option.envvar for option in command.params if isinstance(option, click.Option)}
    for name, value in ours.items():
        monkeypatch.setenv(name, value)
    return command.make_context(arguments[0], arguments[1:]).params


def test_compose(monkeypatch):
    services = json.loads(run_tool("docker-compose", "config", "--format", "json"))["services"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {"127.0.0.1"}
    mounts = [volume for service in services.values() for volume in service.get("volumes", ())]
    assert all(Path(volume["source"]).exists() for volume in mounts if volume["type"] == "bind")
    settings = settings_of(["run"], services["topicwire"]["environment"], monkeypatch)
    assert services["feed"]["command"] == ["--brokers", settings["brokers"], "--input-topic", settings["input_topic"]]
    [job] = yaml.safe_load((ROOT / "deploy" / "prometheus" / "prometheus.yml").read_text())["scrape_configs"]
    assert job["static_configs"] == [{"targets": [f"topicwire:{settings['metrics_port']}"]}]


@pytest.mark.parametrize(("layout", "roles"), [("leader-standby", ["both"]), ("scaled-out", ["learn", "label"])])
def test_kubernetes(layout, roles, monkeypatch):
    built = list(yaml.safe_load_all(run_tool("kustomize", "build", f"deploy/kubernetes/{layout}")))
    for resource in built:
        kubernetes_validate.validate(resource, kubernetes_validate.latest_version(), strict=True)
    maps = {item["metadata"]["name"]: item["data"] for item in built if item["kind"] == "ConfigMap"}
    deployments = [item["spec"] for item in built if item["kind"] == "Deployment"]
    for deployment, role in zip(deployments, roles, strict=True):
        selector, pod = deployment["selector"]["matchLabels"].items(), deployment["template"]["spec"]
        assert [other for other in deployments if selector <= other["template"]["metadata"]["labels"].items()] == [
            deployment
        ]
        [container] = pod["containers"]
        settings = settings_of(container["args"], maps[container["envFrom"][0]["configMapRef"]["name"]], monkeypatch)
        assert (settings["role"], settings["metrics_port"]) == (role, container["ports"][0]["containerPort"])
        assert pod["terminationGracePeriodSeconds"] > STOP_DEADLINE_SECONDS
        properties = Path(settings["kafka_config"])
        mounts = {mount["mountPath"]: mount["name"] for mount in container["volumeMounts"]}
        volumes = {volume["name"]: volume for volume in pod["volumes"]}
        assert properties.name in maps[volumes[mounts[str(properties.parent)]]["configMap"]["name"]]
        assert "emptyDir" in volumes[mounts["/tmp"]]
