"""Finds the input messages that an archive has already accounted for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from topicwire.pipeline.reading.articles import Article, Deletion
from topicwire.pipeline.service.outcomes import Outcome

Position = tuple[int, int]


class _Sighting(NamedTuple):
    partition: int
    offset: int
    timestamp: int
    is_archived: bool

    def precedes(self, other: _Sighting) -> bool:
        """For certain. Between partitions only the timestamps can tell."""
        return self.offset < other.offset if self.partition == other.partition else self.timestamp < other.timestamp


class ArchivedArticles:
    def __init__(self) -> None:
        self._fingerprints: set[int] = set()

    def add(self, article: Article) -> None:
        self._fingerprints.add(hash((None if article.id_may_recur else article.id, _plain(article.text))))

    def positions_in(self, outcomes: Iterable[Outcome]) -> set[Position]:
        """Of the archived articles and their earlier versions. What may follow a deletion has to be heard again."""
        versions: defaultdict[str | Position, list[_Sighting]] = defaultdict(list)
        deletions: defaultdict[str | Position, list[_Sighting]] = defaultdict(list)
        for outcome in outcomes:
            reading, message, position = outcome.reading, outcome.message, (outcome.partition, outcome.offset)
            key = (message.key() or b"").decode(errors="replace")
            if isinstance(reading, Article):
                text, name = _plain(reading.text), reading.id or key
                is_archived = not self._fingerprints.isdisjoint([hash((name, text)), hash((None, text))])
                versions[name or position].append(_Sighting(*position, message.timestamp()[1], is_archived))
            elif isinstance(reading, Deletion):
                name = reading.id or key
                deletions[name].append(_Sighting(*position, message.timestamp()[1], is_archived=False))
        return {position for name, seen in versions.items() for position in _covered(seen, deletions.get(name, []))}


def _covered(versions: list[_Sighting], deletions: list[_Sighting]) -> Iterator[Position]:
    standing = [version for version in versions if all(map(version.precedes, deletions))]
    # The last in each partition stands for the others there.
    archived = {version.partition: version for version in standing if version.is_archived}.values()
    for version in standing:
        if version.is_archived or any(map(version.precedes, archived)):
            yield version.partition, version.offset


def _plain(text: str) -> str:
    return " ".join(text.split())
