"""Generated corpora whose topics are known."""

from itertools import islice, product
from typing import NamedTuple

import numpy as np

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class Planted(NamedTuple):
    texts: list[str]
    main_topics: np.ndarray
    words: list[str]
    topic_word: np.ndarray


def plant(num_topics=8, articles=600, length=40, *, mixed=True, seed=0):
    """Each topic has 40 words of its own and shares 40 more. If `mixed`, a quarter of an article is a second topic."""
    random = np.random.default_rng(seed)
    words = ["".join(parts) for parts in islice(product(_SYLLABLES, repeat=3), 40 * (num_topics + 1))]
    zipf = 1 / np.arange(1, 41)
    zipf /= zipf.sum()
    topic_word = np.hstack([np.kron(np.eye(num_topics), 0.85 * zipf), np.tile(0.15 * zipf, (num_topics, 1))])
    first, second = random.integers(num_topics, size=(2, articles))
    texts = []
    for main, other in zip(first, second if mixed else first, strict=True):
        ids = random.choice(len(words), length, p=0.75 * topic_word[main] + 0.25 * topic_word[other])
        texts.append(" ".join(words[word] for word in ids))
    return Planted(texts, first, words, topic_word)


def varied_texts(articles=600):
    """Planted articles of every length from 1 to 120 words, among which are repeats and some with no usable word."""
    texts = [" ".join(text.split()[: 1 + 7 * n % 120]) for n, text in enumerate(plant(8, articles, 120).texts)]
    texts[0], texts[5], texts[40], texts[41] = "", "the of and", "12 34 !", "Zürich naïve Ελλάδα"
    texts[50::9] = texts[20:-30:9]
    return texts


def breaking_story(before=2000, after=1000, seed=0):
    """Texts on eight subjects, of which number 0 is withheld at first; each text's subject; and where that ends."""
    planted = plant(8, 2 * (before + after), mixed=False, seed=seed)
    early = np.flatnonzero(planted.main_topics)[:before]
    rows = np.concatenate([early, early[-1] + 1 + np.arange(after)])
    return [planted.texts[row] for row in rows], planted.main_topics[rows], before
