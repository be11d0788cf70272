"""What a contender's process is asked to do. The peers' environment has no topicwire, so this imports none."""

import sys
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

OURS = "topicwire"
WORD = r"[^\W\d_]{2,}"


class Input(msgspec.Struct, frozen=True):
    """A JSON Lines file of `id` and `text`, and what a user would know of it. `words` counts the distinct ones."""

    path: str
    articles: int
    words: int
    stop_words_path: str
    word_pattern: str = WORD
    is_html: bool = False

    def stop_words(self) -> list[str]:
        return Path(self.stop_words_path).read_text(encoding="utf-8").split()

    def records(self, limit: int | None = None) -> list[dict[str, Any]]:
        with Path(self.path).open("rb") as lines:
            return list(map(msgspec.json.decode, islice(lines, limit)))

    def texts(self) -> list[str]:
        return [record["text"] for record in self.records()]


class Task(msgspec.Struct, frozen=True):
    tool: str
    job: str
    input: Input
    topics: int
    one_by_one: bool
    clock: str
    patience: float
    folder: str

    def argument(self) -> str:
        return msgspec.json.encode(self).decode()

    @staticmethod
    def given() -> "Task":
        return msgspec.json.decode(sys.argv[1], type=Task)
