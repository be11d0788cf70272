import pytest

from tests.servers.s3 import BUCKET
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
