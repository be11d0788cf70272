"""Corpora for benchmarks: JSON Lines, perhaps in xz, with `text` and optionally `title` and `labels`."""

import argparse
import lzma
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from topicwire.operators.batch import corpus as word_ids
from topicwire.operators.batch.evaluation import NO_LABEL, Split, hold_out
from topicwire.operators.options import ModelOptions
from topicwire.operators.text.bags import Bags
from topicwire.operators.text.stop_words import stop_words_for
from topicwire.operators.text.tokenizer import Tokenizer

Bag = tuple[NDArray[np.int32], NDArray[np.int32]]


class Corpus(NamedTuple):
    name: str
    texts: list[str]
    categories: list[list[str]]


class _Record(msgspec.Struct):
    text: str
    title: str | None = None
    labels: list[str] | None = None


def read_corpus(path: Path) -> Corpus:
    content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    records = msgspec.json.Decoder(_Record).decode_lines(content)
    texts = [f"{record.title or ''}\n{record.text}" for record in records]
    return Corpus(path.name.partition(".")[0], texts, [record.labels or [] for record in records])


def corpus_and_count(argument: str) -> tuple[Corpus, int]:
    """The type of a command-line argument such as `ap.jsonl.xz:100`."""
    path, _, count = argument.rpartition(":")
    if not (Path(path).is_file() and count.isdecimal() and int(count)):
        raise argparse.ArgumentTypeError(f"{argument!r} is not a file's name, a colon and a count")
    return read_corpus(Path(path)), int(count)


def default_tokenizer() -> Tokenizer:
    return Tokenizer(stop_words_for(ModelOptions.language), ModelOptions.max_words)


def each_bag(bags: Bags) -> list[Bag]:
    """Each article's word ids and counts."""
    return [(bags.words[start:end], bags.counts[start:end]) for start, end in pairwise(bags.starts)]


def split_of(corpus: Corpus, rows: Iterable[int] | None = None, tokenizer: Tokenizer | None = None) -> Split:
    """These articles, or all, with tokens held out as `topicwire compare` does it."""
    chosen = list(range(len(corpus.texts)) if rows is None else rows)
    tokenizer = default_tokenizer() if tokenizer is None else tokenizer
    bags = tokenizer.encode([corpus.texts[row] for row in chosen], grow=True)
    numbers: dict[str, int] = {}
    categories = (corpus.categories[row] for row in chosen)
    labels = np.array(
        [numbers.setdefault(names[0], len(numbers)) if len(names) == 1 else NO_LABEL for names in categories]
    )
    return hold_out(word_ids.Corpus.of([bags], len(tokenizer)), labels[np.diff(bags.starts) > 0], seed=0)


def in_order(wanted: Sequence[str], words: Sequence[str], topic_word: NDArray[np.floating]) -> NDArray[np.float64]:
    """A model of `words`, with the `wanted` ones as its columns. One that it lacks gets its topic's least weight."""
    columns = {word: column for column, word in enumerate(words)}
    padded = np.column_stack([topic_word, topic_word.min(axis=1)]).astype(np.float64)
    chosen = padded[:, [columns.get(word, -1) for word in wanted]]
    return np.asarray(chosen / chosen.sum(axis=1, keepdims=True))
