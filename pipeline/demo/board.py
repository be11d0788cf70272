"""The demo's view: what a consumer of the output topic has seen so far."""

from collections import Counter

import msgspec
from rich.console import Group, RenderableType
from rich.text import Text

from topicwire.pipeline.printing import table

ROWS = 15
_BAR_WIDTH = 30


class Board:
    def __init__(self) -> None:
        self.assignments = self.dead_letters = 0
        self.last_record = b""
        self._articles: Counter[int] = Counter()
        self._labels: dict[int, str] = {}

    def add(self, record: bytes) -> None:
        self.assignments += 1
        self.last_record = record
        for topic in msgspec.json.decode(record)["topics"][:1]:
            self._articles[topic["id"]] += 1
            self._labels[topic["id"]] = topic["label"]

    def render(self) -> RenderableType:
        if not self._articles:
            return Text("Starting the service...")
        largest = self._articles.most_common(ROWS)
        rows = [
            (str(topic), self._labels[topic], f"{count:,}", "█" * round(_BAR_WIDTH * count / largest[0][1]))
            for topic, count in largest
        ]
        heading = Text(f"{self.assignments:,} articles labelled. Ctrl-C stops.\n", style="bold")
        return Group(heading, table(("id", "label", "articles", ""), rows))
