"""An article's keywords: the words that tell most about it, with weights of unit length."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import unsigned
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.kernels.lanes import LANES, Floats, aligned, count_above, largest, load, maximum, splat, store
from topicwire.operators.kernels.series import log2
from topicwire.operators.text.gaps import LINE
from topicwire.operators.text.junk import MAX_READ
from topicwire.operators.text.lexicon import Lexicon
from topicwire.operators.text.tokens import MAX_PLACED, UNKNOWN, Tokens

MAX_KEYWORDS = 96
HEADLINE_WORDS = 20  # The headline is the first line, or this much of it.
LEAD_WORDS = 30  # Counted from the headline's start.
# What a use counts for. Any finer steps would let a story's weights give away the order of its first article.
HEADLINE_USE, LEAD_USE, LATER_USE = 2.0, 1.0, 0.35
MIN_HEADLINE_SHARE = 0.3  # Of the squared weights, so that no body, however long, drowns the headline.
# A long body whose start echoes less than this of its headline may be a scraper's mistake.
# The headline's share then rises, up to `STRAY_SHARE`.
USUAL_ECHO = 0.6
STRAY_SHARE = 0.9
LONG_BODY, ECHO_WORDS, TELLING_HEADLINE = 100, 300, 4  # In words.
UNSEEN_WEIGHT = 0.5  # A word that no article had is most often a slip.
PRIOR_ARTICLES = 4  # Added to each word's, so that the rarest do not outweigh all the rest.
_BISECTIONS = 16
_USES, _ARTICLES, _WEIGHT, _IN_BODY, _ROWS = range(5)


class Keywords(NamedTuple):
    """Families of words. The first `in_headline` are the headline's."""

    words: NDArray[np.int32]
    weights: NDArray[np.float32]
    in_headline: int


class WeighingSpace(NamedTuple):
    words: NDArray[np.int32]
    weights: NDArray[np.float32]
    by_word: Floats


def weighing_space() -> WeighingSpace:
    words, weights = np.empty(MAX_READ, np.int32), np.empty(MAX_READ, np.float32)
    return WeighingSpace(words, weights, aligned(np.zeros, _ROWS, MAX_READ + 3 * LANES))


@inlined
def headline_length(tokens: Tokens, kept: NDArray[np.int32]) -> int:
    """How many of the `kept` tokens are in the headline."""
    length = 0
    for token in range(min(kept[-1] + 1, MAX_PLACED)):
        if length == HEADLINE_WORDS or (token and tokens.gaps[token] == LINE):
            break
        length += kept[length] == token
    return length


@inlined
def weigh(
    tokens: Tokens,
    kept: NDArray[np.int32],
    headline: int,
    lexicon: Lexicon,
    tally: NDArray[np.int32],
    space: WeighingSpace,
) -> Keywords:
    """A word weighs log(1 + uses) times log(articles / articles with it). `tally` holds zeros, before and after."""
    words, weights, by_word = space
    distinct, in_headline = _count_uses(tokens, kept, headline, lexicon, tally, space)
    articles = splat(lexicon.totals[0].articles + 2 * PRIOR_ARTICLES)
    for block in range(0, distinct, LANES):
        rarity = log2(articles / (load(by_word, _ARTICLES, block) + PRIOR_ARTICLES))
        store(by_word, _WEIGHT, block, load(by_word, _WEIGHT, block) * log2(load(by_word, _USES, block) + 1) * rarity)
    store(by_word, _WEIGHT, distinct, splat(0))
    bar = _bar(by_word, in_headline, distinct)

    head_square = body_square = echoed = 0.0
    for index in range(distinct):
        square = float(by_word[_WEIGHT, index]) * by_word[_WEIGHT, index]
        head_square += square * (index < in_headline)
        echoed += square * (index < in_headline) * by_word[_IN_BODY, index]
        body_square += square * ((index >= in_headline) & (by_word[_WEIGHT, index] > bar))
    if not head_square + body_square:
        return Keywords(words[:0], weights[:0], 0)
    head_share = max(head_square / (head_square + body_square), MIN_HEADLINE_SHARE) if head_square else 0.0
    if len(kept) - headline >= LONG_BODY and in_headline >= TELLING_HEADLINE:
        head_share = max(head_share, STRAY_SHARE * (1 - echoed / (USUAL_ECHO * head_square)))
    head_scale = math.sqrt(head_share / head_square) if head_square else 0.0
    body_scale = math.sqrt((1 - head_share) / body_square) if body_square else 0.0

    # An unknown word has taken its part of the length, and goes no further.
    size = known_in_headline = 0
    for index in range(distinct):
        word, weight, is_head = words[index], by_word[_WEIGHT, index], index < in_headline
        words[unsigned(size)], weights[unsigned(size)] = word, weight * (head_scale if is_head else body_scale)
        size += (word != UNKNOWN) & (is_head | (weight > bar))
        known_in_headline += (word != UNKNOWN) & is_head
    return Keywords(words[:size], weights[:size], known_in_headline)


@inlined
def _count_uses(
    tokens: Tokens,
    kept: NDArray[np.int32],
    headline: int,
    lexicon: Lexicon,
    tally: NDArray[np.int32],
    space: WeighingSpace,
) -> tuple[int, int]:
    """List the families in order of first use. Returns how many there are, and how many the headline has."""
    words, by_word = space.words, space.by_word
    distinct = in_headline = 0
    for rank in range(len(kept)):
        word = tokens.words[unsigned(kept[rank])]
        family = lexicon.words[unsigned(word)].family if word >= 0 else UNKNOWN
        place = tally[unsigned(family)] - 1 if word >= 0 else -1
        if place < 0:
            place, distinct = distinct, distinct + 1
            words[place], by_word[_USES, place] = family, 0
            articles = lexicon.words[unsigned(family)].articles if word >= 0 else 0.0
            by_word[_ARTICLES, place], by_word[_WEIGHT, place] = articles, 1 if articles else UNSEEN_WEIGHT
            if word >= 0:
                tally[unsigned(family)] = distinct
        by_word[_USES, place] += HEADLINE_USE if rank < headline else LEAD_USE if rank < LEAD_WORDS else LATER_USE
        if rank < ECHO_WORDS:
            by_word[_IN_BODY, place] = rank >= headline
        in_headline = distinct if rank < headline else in_headline
    for place in range(distinct):
        tally[unsigned(max(words[place], 0))] = 0
    for row in range(_ROWS):
        store(by_word, row, distinct, splat(0))
    return distinct, in_headline


@inlined
def _bar(by_word: Floats, first: int, distinct: int) -> float:
    """The weight that the words from `first` on must pass, for `MAX_KEYWORDS` to be left. Equals go together."""
    if distinct <= MAX_KEYWORDS:
        return 0.0
    highest = splat(0)
    for block in range(first, distinct, LANES):
        highest = maximum(highest, load(by_word, _WEIGHT, block))
    low, high = 0.0, float(largest(highest))
    for _ in range(_BISECTIONS):
        middle, passing = float(np.float32((low + high) / 2)), first
        for block in range(first, distinct, LANES):
            passing += count_above(load(by_word, _WEIGHT, block), middle)
        low, high = (middle, high) if passing > MAX_KEYWORDS else (low, middle)
    return high
