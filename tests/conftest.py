import os
import random

import pytest

from tests.servers.kafka import shared_kafka
from tests.servers.process import free_port
from tests.servers.s3 import LocalS3, s3_environment


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault tests at full length")
    parser.addoption("--corpus", help="a JSON Lines file of articles to put through Kafka and S3, with --long")
    parser.addoption("--fault-seed", type=int, default=0, help="seed of the random faults")


@pytest.fixture
def long_run(request):
    return request.config.getoption("--long")


@pytest.fixture
def rng(request):
    return random.Random(request.config.getoption("--fault-seed"))


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        items[:] = [item for item in items if not item.get_closest_marker("long")]


def pytest_configure():
    for name in [name for name in os.environ if name.startswith(("TOPICWIRE_", "AWS_"))]:
        del os.environ[name]
    # Until a test starts a server, any S3 request goes to a closed port on this machine.
    os.environ.update(s3_environment(free_port()))


@pytest.fixture(scope="session")
def brokers(tmp_path_factory):
    with shared_kafka(tmp_path_factory.mktemp("kafka")) as address:
        yield address


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    server = LocalS3(tmp_path_factory.mktemp("s3")).start()
    yield server
    server.kill()


@pytest.fixture
def s3(s3_server, monkeypatch):
    for name, value in s3_server.environment.items():
        monkeypatch.setenv(name, value)
    return s3_server
