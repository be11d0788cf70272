"""The stated limits, and that nothing near or far beyond them takes much memory or time."""

import gzip
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import msgpack
import pytest

from topicwire.pipeline.reading.articles import MAX_MESSAGE_BYTES, MAX_NESTING, MAX_TAGS, Article
from topicwire.pipeline.reading.files import FileReader
from topicwire.pipeline.reading.messages import ArticleReader
from topicwire.pipeline.settings import FieldSettings

MIB = 1 << 20
GOOD = b'{"id": "good", "text": "oil"}'


def read(value):
    reading = ArticleReader(FieldSettings()).read(value)
    return "article" if isinstance(reading, Article) else reading.reason


def nested(levels):
    inner = 0
    for _ in range(levels - 1):
        inner = [inner]
    return {"text": "oil", "inner": inner}


def text(content):
    return json.dumps({"text": content}).encode()


def test_each_limit_is_exact():
    for over, expected in enumerate(("article", "over_limit")):
        assert read(b"x" * (MAX_MESSAGE_BYTES + over)) == expected
        assert read(json.dumps(nested(MAX_NESTING + over)).encode()) == expected
        assert read(json.dumps(nested(MAX_NESTING + over) | {"lenient": float("nan")}).encode()) == expected
        assert read(msgpack.packb(nested(MAX_NESTING + over))) == expected
        assert read(text("<br>" * (MAX_TAGS + over))) == expected


def hard_messages():
    formatting = "".join(f"<b a={number}>" for number in range(20_000))
    for markup in (
        "<div>" * MAX_TAGS,
        f"<p>{formatting}" + "</p><p>x" * 20_000,
        "<p " + " ".join(f"a{number}" for number in range(300_000)) + ">",
        "<p><x<y " + " ".join(f"a{number}" for number in range(300_000)) + ">",
        "<p>" + "".join(f"<{'x' * (number % 100 + 1)}{number} style=none>" for number in range(50_000)),
        "<p><select>" + "<option>x" * 50_000,
        "<p>" + "<i hidden>" * 50_000,
        "<p>" + "&ab" * 5 * MIB,
        *("<p>" + piece * 40_000 for piece in ("<!--", "<script>", '<a b="', "<a", "<style></style ")),
        *(piece * MIB for piece in ("<a ", "&a", "&amp;", "] ")),
    ):
        yield text(markup), "article"
    yield text("<p>" * 5 * MIB), "over_limit"
    yield b'{"a":' * MIB, "over_limit"
    yield b"\x81\xa1a" * MIB, "over_limit"
    yield b"\x81\xa1a" + b"\xdd\0\x0f\xff\xff" * 1000 + b"\0" * MIB, "invalid_msgpack"
    yield b'{"text": "oil", "id": ' + b"9" * MIB + b"}", "invalid_json"
    yield json.dumps({f"key {number}": {"id": number} for number in range(100_000)}).encode(), "no_text"
    yield text([{"role": str(number), "value": "x"} for number in range(50_000)]), "article"


def hard_files():
    """Each has its parts, and how many articles and bad lines it holds."""
    endless = [gzip.compress((b"x" * 997 + b"\\\\") * 3000)] * 100
    yield "long.jsonl.gz", [b'{"text": "', *endless, b'"}\n' + GOOD], (1, 1)
    yield "long.json.gz", [b'[{"text": "', *endless, b'", "image": {"title": "x"}},' + GOOD + b"]"], (1, 1)
    yield "long.csv.gz", [b"id,text\n1,", *endless, b"\n2,oil"], (1, 1)
    yield "deep.json.gz", [b"[\n" + b"[" * 200_000 + b"]" * 200_000 + b"," + GOOD + b"]"], (1, 1)
    yield "wrapped.json.gz", [b'{"response": {"docs": [' + (text("x" * MIB) + b",") * 40, GOOD, b'], "a": 1}}'], (41, 0)
    yield "quotes.csv.gz", [b"id,text\n" + b'a","b\n' * 100_000], None


def run_hard_cases():
    for value, expected in hard_messages():
        assert read(value) == expected, value[:50]
    with tempfile.TemporaryDirectory() as folder:
        for name, parts, expected in hard_files():
            path = Path(folder, name)
            path.write_bytes(b"".join(part if part[0] == 0x1F else gzip.compress(part, 1) for part in parts))
            reader = FileReader([str(path)], FieldSettings())
            counts = sum(len(chunk.articles) for chunk in reader.chunks()), reader.failed
            assert counts == expected if expected else reader.failed, (name, counts)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_hard_input_stays_under_a_cap_on_memory_and_time():
    """The caps are several times what linear work needs. Any of these cases done naively would pass one of them."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (512 * MIB, 512 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    command = [sys.executable, "-m", __name__]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], preexec_fn=cap, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-2000:]


if __name__ == "__main__":
    run_hard_cases()
