"""Generated news with headlines, whose subjects are known."""

import random
from itertools import accumulate, product

from topicwire.operators import TopicOperator

DAY = 86_400.0
MONDAY = 1_767_571_200.0
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aeiou"]
_WORDS = ["".join(parts) for parts in product(_SYLLABLES, repeat=3)]
random.Random(0).shuffle(_WORDS)
_ZIPF = list(accumulate(1 / rank for rank in range(2, 2002)))
_COMMON, _RARE = _WORDS[:2000], _WORDS[-5000:]


def words_of(subject):
    """Each subject has 100 words, the commonest first. Subjects from 0 to 999 share none."""
    return _WORDS[2000 + 100 * subject : 2100 + 100 * subject]


class Newsroom:
    def __init__(self, seed=0):
        self.random = random.Random(seed)

    def sentence(self, subject, length=10, own_share=0.5):
        own, choices = round(length * own_share), self.random.choices
        words = choices(words_of(subject), cum_weights=_ZIPF[:100], k=own) + choices(
            _COMMON, cum_weights=_ZIPF, k=length - own
        )
        self.random.shuffle(words)
        return " ".join(words).capitalize()

    def article(self, subject, headline=None, sentences=4):
        body = " ".join(f"{self.sentence(subject)}." for _ in range(sentences))
        return f"{headline or self.sentence(subject, 6, 0.7)}\n{body}"

    def stream(self, subjects, articles, sentences=4):
        """The texts, and each one's subject."""
        chosen = self.random.choices(list(subjects), k=articles)
        return [self.article(subject, sentences=sentences) for subject in chosen], chosen

    def reports(self, subject, headline, articles):
        """Articles on one event. Each headline has another word in the place of each `{}`."""
        return [self.article(subject, headline.format(*self.random.sample(_RARE, 4))) for _ in range(articles)]


def trained(subjects=6, articles=600, **options):
    operator = TopicOperator(**options)
    operator.process(Newsroom(99).stream(range(subjects), articles)[0])
    return operator


def top_ids(assignments):
    return [assignment.topics[0].id if assignment.topics else None for assignment in assignments]


def share_right(assignments, subjects):
    """The share of articles whose first topic's label begins with a word of their subject."""
    labels = [found.topics[0].label if found.topics else "none" for found in assignments]
    firsts = [label.lower().replace(",", " ").split()[0] for label in labels]
    return sum(first in words_of(subject) for first, subject in zip(firsts, subjects, strict=True)) / len(subjects)
