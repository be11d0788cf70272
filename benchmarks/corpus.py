"""Corpora for benchmarks: JSON Lines, perhaps in xz, with `text` and optionally `title` and `labels`."""

import json
import lzma
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.bags import Bags
from topicwire.operators.options import ModelOptions
from topicwire.operators.stop_words import stop_words_for
from topicwire.operators.tokenizer import Tokenizer

Bag = tuple[NDArray[np.int32], NDArray[np.int32]]


class Corpus(NamedTuple):
    name: str
    texts: list[str]
    categories: list[list[str]]


def read_corpus(path: Path) -> Corpus:
    content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    records = [json.loads(line) for line in content.splitlines()]
    texts = [record.get("title", "") + "\n" + record["text"] for record in records]
    return Corpus(path.name.partition(".")[0], texts, [record.get("labels", []) for record in records])


def default_tokenizer() -> Tokenizer:
    return Tokenizer(stop_words_for(ModelOptions.language), ModelOptions.max_words)


def each_bag(bags: Bags) -> list[Bag]:
    """Each article's word ids and counts."""
    return [(bags.words[start:end], bags.counts[start:end]) for start, end in pairwise(bags.starts)]
