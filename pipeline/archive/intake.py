"""Reads an archive once, as the service would, and turns it into word ids."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators import Assignment
from topicwire.operators.batch.corpus import Corpus, Size
from topicwire.operators.batch.counts import EXACT_BELOW
from topicwire.operators.text.bags import Bags
from topicwire.pipeline.assigning import assign, warn_of_repeats
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.progress_bar import Show
from topicwire.pipeline.reading.articles import Article, Deletion
from topicwire.pipeline.state import State

_BATCH_ARTICLES, _BATCH_CHARACTERS = 2048, 1 << 22
_BYTES_IN_MEMORY = 64 << 20


class Archive(NamedTuple):
    """`positions` says where each article of the corpus came in the input. Repeats and wordless ones are left out."""

    corpus: Corpus
    positions: NDArray[np.int64]


def learn_once(
    articles: Iterable[Article | Deletion], state: State, show: Show
) -> Iterator[list[tuple[Article, Assignment]]]:
    """Put the articles and deletions through the state's operator, a batch at a time."""
    read = 0
    for readings in _batches(articles):
        assignments = assign(state.operator, readings, learn=True, all_topics=False)
        batch = [reading for reading in readings if isinstance(reading, Article)]
        state.calendar.note_batch(batch, assignments)
        read += len(batch)
        show(f"Read {read:,} articles", None)
        yield list(zip(batch, assignments, strict=True))
    warn_of_repeats(read - state.operator.articles, read)
    if not state.operator.vocabulary_size:
        cause = f"none of the {read:,} articles has a usable word" if read else "there is no article"
        raise UserError(cause, "Check the input, and options such as --text-field, --filter and --stop-words.")


def take_in(articles: Iterable[Article | Deletion], state: State, check: Callable[[Size], None], show: Show) -> Archive:
    """`check` is given the size so far, and may refuse it.

    Word ids change while the vocabulary is bounded, so the texts wait in a file with no name until it is final.
    """
    operator, positions, read, tokens, longest = state.operator, [], 0, 0, 0
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as spool:
        for batch in learn_once(articles, state, show):
            new = [index for index, (_, assignment) in enumerate(batch) if not assignment.repeat]
            lengths = [batch[index][1].tokens for index in new]
            tokens, longest = tokens + sum(lengths), max([longest, *lengths])
            if longest >= EXACT_BELOW:
                raise UserError(
                    f"an article has {longest:,} words, and the limit is {EXACT_BELOW - 1:,}",
                    "Split it or leave it out.",
                )
            check(Size(operator.articles, tokens, operator.vocabulary_size, longest))
            _put_aside([batch[index][0].text for index in new], spool)
            positions.append(read + np.array(new, np.int64))
            read += len(batch)

        def encoded() -> Iterator[Bags]:
            spool.seek(0)
            for number, places in enumerate(positions):
                bags = operator.encode(pickle.load(spool))
                positions[number] = places[np.diff(bags.starts) > 0]
                show("Numbering the words", (number + 1) / len(positions))
                yield bags

        corpus = Corpus.of(encoded(), operator.vocabulary_size)
    return Archive(corpus, np.concatenate(positions))


def _put_aside(texts: list[str], spool: IO[bytes]) -> None:
    try:
        pickle.dump(texts, spool)
        spool.flush()
    except OSError as error:
        raise UserError(
            f"cannot keep the texts in {tempfile.gettempdir()} for their second reading: {error.strerror}",
            "Set TMPDIR to a folder with room for them.",
        ) from error


def _batches(articles: Iterable[Article | Deletion]) -> Iterator[list[Article | Deletion]]:
    batch, characters = [], 0
    for article in articles:
        batch.append(article)
        characters += len(article.text) if isinstance(article, Article) else 0
        if len(batch) == _BATCH_ARTICLES or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
