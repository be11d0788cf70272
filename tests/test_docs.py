"""The manual's tables come from the code's own declarations, and its links lead somewhere."""

import json
import os
import re
import subprocess
from pathlib import Path

import click
import pytest

from tests.command import TOPICWIRE
from topicwire.operators import TopicOperator
from topicwire.pipeline import metrics
from topicwire.pipeline.cli import cli
from topicwire.pipeline.demo.sample import generate_articles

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
        only_for = ", ".join(commands) if len(commands) <= 2 else ""
        yield f"| `{flag}` | {default} | {option.help} | {only_for} |"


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


def test_the_pages_that_the_code_names_exist():
    folders = "operators", "pipeline", "benchmarks", "examples", "deploy"
    sources = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in (".py", ".yml")]
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", path.read_text())}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_readme_lists_every_page_and_the_manual_every_command():
    contents = (ROOT / "README.md").read_text().partition("## Manual")[2]
    assert set(re.findall(r"docs/([\w-]+\.md)", contents)) == {page.name for page in PAGES[1:]}
    listed = re.findall(r"^\| (`.+?) \|", (ROOT / "docs" / "settings.md").read_text().partition("## Commands")[2], re.M)
    assert set(re.findall(r"`([a-z]+)", " ".join(listed))) == cli.commands.keys()


def test_the_example_of_a_batch_algorithm_runs():
    operator, texts = TopicOperator(8), [article["text"] for article in generate_articles(100)]
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "batch-algorithms.md").read_text(), re.DOTALL)[1]
    exec(example, {"operator": operator, "texts": texts})
    assert [topic.id for topic in operator.topics() if topic.share] == list(range(8))


def test_the_readme_works_word_for_word(tmp_path):
    readme = (ROOT / "README.md").read_text()
    commands = re.search(r"pip install \.\n(.*?)```", readme, re.DOTALL)[1]
    environment = os.environ | {"PATH": f"{Path(TOPICWIRE).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", commands], cwd=tmp_path, env=environment, check=True, capture_output=True)
    shown = json.loads(re.search(r"```json\n(.*?)```", readme, re.DOTALL)[1])
    written = json.loads((tmp_path / "labels.jsonl").read_text().splitlines()[shown["source"]["line"] - 1])
    assert written == shown | {"model": shown["model"] | {"id": written["model"]["id"]}}
    assert "Energy" in (tmp_path / "topics.html").read_text()
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1])
