"""Finds the input messages that an archive has already accounted for."""

from collections import defaultdict
from collections.abc import Iterable

from topicwire.pipeline.reading.articles import Article, Deletion
from topicwire.pipeline.service.outcomes import Outcome

Position = tuple[int, int]


class ArchivedArticles:
    def __init__(self) -> None:
        self._fingerprints: set[int] = set()

    def add(self, article: Article) -> None:
        self._fingerprints.add(hash((None if article.id_may_recur else article.id, _plain(article.text))))

    def _holds(self, article: Article) -> bool:
        text = _plain(article.text)
        return hash((article.id, text)) in self._fingerprints or hash((None, text)) in self._fingerprints

    def positions_in(self, outcomes: Iterable[Outcome]) -> set[Position]:
        """Of the archived articles and their earlier versions. What follows a deletion has to be heard again."""
        positions: set[Position] = set()
        versions: defaultdict[str, list[Position]] = defaultdict(list)
        deleted: set[str | bytes | None] = set()
        for outcome in outcomes:
            reading, key = outcome.reading, outcome.message.key()
            if reading is None or isinstance(reading, Deletion):
                deleted |= {key, reading.id if reading else None} - {None}
            elif isinstance(reading, Article) and deleted.isdisjoint((key, reading.id)):
                position = outcome.partition, outcome.offset
                if self._holds(reading):
                    positions.update([position, *versions.pop(reading.id or "", ())])
                elif reading.id:
                    versions[reading.id].append(position)
        return positions


def _plain(text: str) -> str:
    return " ".join(text.split())
