"""The demo's view: what a consumer of the output topic has seen so far."""

import textwrap
from collections import Counter

import msgspec
from rich.console import Group, RenderableType
from rich.text import Text

from topicwire.operators import Story, TopicWeight
from topicwire.pipeline.printing import table
from topicwire.pipeline.records import KafkaSource

ROWS = 10
_BAR_WIDTH = 20
_FIRST_ARTICLES = 5
_HEADLINE_WIDTH = 60


class _Record(msgspec.Struct):
    topics: list[TopicWeight]
    story: Story | None
    source: KafkaSource
    repeat: bool = False


class Board:
    """The largest topics, and the first articles of the newest story that has a label."""

    def __init__(self) -> None:
        self.assignments = self.dead_letters = 0
        self.last_record = b""
        self._articles: Counter[int] = Counter()
        self._labels: dict[int, str] = {}
        self._headlines: dict[int, str] = {}
        self._beginnings: dict[int, dict[int, tuple[str, str]]] = {}
        self._newest = Story(-1, None, 0)

    def expect(self, offset: int, headline: str) -> None:
        """Note the headline of the input at this offset, since its record will not have it."""
        self._headlines[offset] = textwrap.shorten(headline[: 2 * _HEADLINE_WIDTH], _HEADLINE_WIDTH, placeholder="…")

    def add(self, encoded: bytes) -> None:
        self.assignments += 1
        self.last_record = encoded
        record = msgspec.json.decode(encoded, type=_Record)
        for topic in record.topics[:1]:
            self._articles[topic.id] += 1
            self._labels[topic.id] = topic.label
        headline = self._headlines.pop(record.source.offset)
        if record.story and not record.repeat and record.story.id >= self._newest.id:
            self._follow(record.story, headline)

    def _follow(self, story: Story, headline: str) -> None:
        """Records come from several partitions, so a story's may be out of order."""
        if story.articles <= _FIRST_ARTICLES:
            self._beginnings.setdefault(story.id, {})[story.articles] = headline, story.label or "(not named yet)"
        if story.label and (story.id, story.articles) > (self._newest.id, self._newest.articles):
            self._newest = story
            self._beginnings = {key: rows for key, rows in self._beginnings.items() if key >= story.id}

    def render(self) -> RenderableType:
        if not self.assignments:
            return Text("Starting the service...")
        largest = self._articles.most_common(ROWS)
        rows = [
            (str(topic), self._labels[topic], f"{count:,}", "█" * round(_BAR_WIDTH * count / largest[0][1]))
            for topic, count in largest
        ]
        heading = Text(f"{self.assignments:,} articles labelled. Ctrl-C stops.\n", style="bold")
        return Group(heading, table(("id", "topic", "articles", ""), rows), self.newest_story() or "")

    def newest_story(self) -> RenderableType | None:
        story = self._newest
        if not story.label:
            return None
        rows = [(str(number), *row) for number, row in sorted(self._beginnings.get(story.id, {}).items())]
        heading = Text(f"\nThe newest story, {story.id}, has {story.articles:,} articles. It began:\n", style="bold")
        return Group(heading, table(("article", "headline", "story"), rows))
