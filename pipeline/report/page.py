"""Puts the page together. Its scripts do all the drawing."""

import base64
import functools
import hashlib
import heapq
import html
from importlib.resources import files
from pathlib import Path
from string import Template

from topicwire.pipeline.output_file import replacing
from topicwire.pipeline.report.content import content_of
from topicwire.pipeline.report.overview import Overview

_SCRIPTS = ("stream.js", "elements.js", "charts.js", "topics.js", "live.js", "page.js")
_STYLES = ("charts.css", "page.css")
_LISTED_WITHOUT_SCRIPTS = 200


def write_report(overview: Overview, out: Path) -> None:
    with replacing(out) as file:
        file.write(page_of(overview, content_of(overview), live=False))


def page_of(overview: Overview | None, content: bytes, *, live: bool) -> bytes:
    """`content` is `content_of(overview)`."""
    before, _, after = _read("page.html").partition("$content")
    parts = {
        "policy": security_policy(live=live),
        "style": _read(*_STYLES),
        "script": _read(*_SCRIPTS),
        "mode": "live" if live else "file",
        "plain_rows": _plain_rows(overview) if overview else "",
    }
    return content.join(Template(half).substitute(parts).encode() for half in (before, after))


@functools.cache
def security_policy(*, live: bool) -> str:
    """Only the page's own script and style apply, and no string can become markup."""
    rules = [
        "default-src 'none'",
        f"script-src {_hash(_read(*_SCRIPTS))}",
        f"style-src {_hash(_read(*_STYLES))}",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
        "trusted-types 'none'",
    ]
    return "; ".join(rules + ["connect-src 'self'"] * live)


@functools.cache
def _read(*names: str) -> str:
    return "\n".join((files(__package__) / name).read_text(encoding="utf-8") for name in names)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _plain_rows(overview: Overview) -> str:
    shares = overview.shares
    shown = (entry for entry in overview.entries if entry.id in shares and not entry.hidden)
    return "\n".join(
        f"<tr><td>{entry.id}<td>{shares[entry.id]:.1%}"
        f'<th scope="row" dir="auto">{html.escape(entry.label)}<td dir="auto">{html.escape(" ".join(entry.words))}'
        for entry in heapq.nlargest(_LISTED_WITHOUT_SCRIPTS, shown, key=lambda entry: shares[entry.id])
    )
