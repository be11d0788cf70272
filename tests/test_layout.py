import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_operators_never_import_the_pipeline_or_anything_with_side_effects():
    forbidden = r"^\s*(?:from|import) (topicwire\.pipeline|confluent_kafka|obstore|prometheus_client|logging|time)\b"
    sources = list((ROOT / "operators").rglob("*.py"))
    assert sources
    assert [path.name for path in sources if re.search(forbidden, path.read_text(), re.MULTILINE)] == []


def test_a_wheel_would_hold_every_package():
    folders = {
        path.parent.relative_to(ROOT) for top in ("operators", "pipeline") for path in (ROOT / top).rglob("*.py")
    }
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert set(listed) == {".".join(("topicwire", *folder.parts)) for folder in folders}
