"""The manual's tables come from the code's own declarations, and its links lead somewhere."""

import json
import os
import re
import subprocess
from pathlib import Path

import click
import pytest

from tests.command import TOPICWIRE
from topicwire.pipeline import metrics
from topicwire.pipeline.cli import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def settings_rows():
    options = {}
    for name, command in cli.commands.items():
        for option in command.params:
            if isinstance(option, click.Option):
                options.setdefault(option.opts[0], (option, []))[1].append(name)
    for flag, (option, commands) in options.items():
        shown = option.show_default if isinstance(option.show_default, str) else option.default
        default = f"`{shown}`" if isinstance(shown, str | int | float) and not option.is_flag else ""
        used_by = "all" if len(commands) == len(cli.commands) else ", ".join(commands)
        yield f"| `{flag}` | {default} | {option.help} | {used_by} |"


def metric_rows():
    for metric in vars(metrics).values():
        if hasattr(metric, "_labelnames"):
            (family,) = metric.describe()
            name = family.name.removeprefix("topicwire_") + ("_total" if family.type == "counter" else "")
            yield f"| `{name}` | {', '.join(metric._labelnames)} | {family.documentation} |"


@pytest.mark.parametrize(("page", "rows"), [("settings.md", settings_rows), ("monitoring.md", metric_rows)])
def test_tables_match_the_code(page, rows):
    table = "\n".join(rows())
    assert f" --- |\n{table}\n\n" in (ROOT / "docs" / page).read_text() + "\n", f"the table should be:\n{table}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_works_word_for_word(tmp_path):
    readme = (ROOT / "README.md").read_text()
    commands = re.search(r"pip install \.\n(.*?)```", readme, re.DOTALL)[1]
    environment = os.environ | {"PATH": f"{Path(TOPICWIRE).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", commands], cwd=tmp_path, env=environment, check=True, capture_output=True)
    shown = json.loads(re.search(r"```json\n(.*?)```", readme, re.DOTALL)[1])
    last = json.loads((tmp_path / "labels.jsonl").read_text().splitlines()[-1])
    assert (last.keys(), last["topics"][0], last["source"]) == (shown.keys(), shown["topics"][0], shown["source"])
    assert "Energy" in (tmp_path / "topics.html").read_text()
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1])
