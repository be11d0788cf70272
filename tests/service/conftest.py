import pytest

from tests.servers.s3 import BUCKET, LocalS3
from tests.service.rig import Rig


@pytest.fixture
def make_rig(request, tmp_path):
    rigs = []

    def make(brokers=None, **options):
        folder = tmp_path / f"rig-{len(rigs)}"
        folder.mkdir()
        rigs.append(Rig(brokers or request.getfixturevalue("brokers"), folder, **options))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.close()


@pytest.fixture
def rig(make_rig):
    return make_rig()


@pytest.fixture
def s3_rig(rig, s3):
    rig.state = f"s3://{BUCKET}/{rig.name}"
    return rig


@pytest.fixture
def own_s3(rig, tmp_path, monkeypatch):
    """A server that only this rig uses, so that it can be killed."""
    server = LocalS3(tmp_path / "s3").start()
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    rig.state = f"s3://{BUCKET}/{rig.name}"
    yield server
    server.kill()
