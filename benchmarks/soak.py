"""A long generated stream: do memory, speed and the response to a new story stay as they were at the start?

Eighty standing subjects slowly change their words. A story with words of its own breaks every 20,000 articles, and
takes 5% of the next 10,000. It is caught if the commonest first topic of its articles is fresh, and its delay is how
many passed first. Every other article has a word that is never seen again. Runs on Linux.
"""

import argparse
import math
import resource
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median, multimode
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.invented_words import ONE_OFF_WORDS, spelled, zipf
from benchmarks.tables import print_header, print_row
from topicwire.operators import ModelOptions, TopicOperator
from topicwire.operators.compilation import compile_kernels

SUBJECTS, SUBJECT_WORDS, COMMON_WORDS, ARTICLE_WORDS = 80, 400, 20_000, 40
ROUND, BATCH, STORY_SHARE = 20_000, 2000, 0.05
# Each subject and story draws its words from a range of this many numbers. The common words have the first.
RANGE = 100_000
NO_TOPIC = -1


class Round(NamedTuple):
    seconds: float
    delay: int | None
    f1: float
    without_topic: float
    finite: bool


def batches(number: int, changing: bool) -> Iterator[tuple[list[str], NDArray[np.bool_]]]:
    """The texts of one round, and which of them belong to its story."""
    random, shape = np.random.default_rng(number), (BATCH, ARTICLE_WORDS)
    for start in range(0, ROUND, BATCH):
        in_story = (random.random(BATCH) < STORY_SHARE) & (changing and start >= ROUND // 2)
        subjects = np.where(in_story, SUBJECTS + number, random.integers(SUBJECTS, size=BATCH))
        ranks = zipf(random, SUBJECT_WORDS, shape)
        # Each rank passes to a new word every hundred rounds, at a time of its own.
        eras = (number + 37 * ranks + subjects[:, None]) // 100 * changing
        own = (subjects[:, None] + 1) * RANGE + (eras * SUBJECT_WORDS + ranks) % RANGE
        words = np.where(random.random(shape) < 0.4, own, zipf(random, COMMON_WORDS, shape))
        words[::2, 0] = ONE_OFF_WORDS + number * ROUND + start + np.arange(0, BATCH, 2)
        yield spelled(words), in_story


def run_round(operator: TopicOperator, number: int, changing: bool) -> Round:
    seconds, finite, fresh_from = 0.0, True, operator.next_topic_id
    tops, story_flags = [], []
    for texts, flags in batches(number, changing):
        start = time.process_time()
        assignments = operator.process(texts)
        seconds += time.process_time() - start
        tops += [found.topics[0].id if found.topics else NO_TOPIC for found in assignments]
        story_flags += flags.tolist()
        sums = [found.perplexity + found.fit + sum(topic.weight for topic in found.topics) for found in assignments]
        finite &= bool(np.isfinite(sums).all())
    top, in_story = np.array(tops), np.array(story_flags)
    claims, without_topic = top[in_story], float(np.mean(top == NO_TOPIC))
    claimant = max(multimode(claims.tolist()), default=NO_TOPIC)
    if claimant < fresh_from:
        return Round(seconds, None, 0, without_topic, finite)
    f1 = 2 * (claims == claimant).sum() / ((top == claimant).sum() + len(claims))
    return Round(seconds, int(np.argmax(claims == claimant)), f1, without_topic, finite)


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=10_000_000, help=f"rounded up to a multiple of {ROUND:,}")
    parser.add_argument("--num-topics", type=int, default=ModelOptions.num_topics)
    parser.add_argument("--unchanging", action="store_true", help="no stories and no drift, to see the ids settle")
    arguments = parser.parse_args()
    compile_kernels()
    operator, num_rounds = TopicOperator(arguments.num_topics), math.ceil(arguments.articles / ROUND)
    rounds_a_row = max(num_rounds // 10, 1)
    sizes = "Articles", "A second", "MB", "Words", "Topics", "New ids", "No topic"
    print_header(*sizes, "Stories caught", "Median delay", "Mean F1", "Finite", text_columns=0)
    for first in range(0, num_rounds, rounds_a_row):
        issued = operator.next_topic_id
        numbers = range(first, min(first + rounds_a_row, num_rounds))
        rounds = [run_round(operator, number, not arguments.unchanging) for number in numbers]
        delays = [each.delay for each in rounds if each.delay is not None]
        print_row(
            f"{operator.articles:,}",
            f"{round(len(rounds) * ROUND / sum(each.seconds for each in rounds), -2):,.0f}",
            f"{resident_megabytes():.0f}",
            f"{operator.vocabulary_size:,}",
            len(operator.shares()),
            operator.next_topic_id - issued,
            f"{fmean(each.without_topic for each in rounds):.1%}",
            f"{len(delays)} of {0 if arguments.unchanging else len(rounds)}",
            median(delays) if delays else "",
            f"{fmean(each.f1 for each in rounds):.2f}",
            all(each.finite for each in rounds),
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    snapshot = operator.to_bytes()
    # Restoring refuses any number that is negative or not finite.
    TopicOperator.from_bytes(snapshot)
    print(f"\nPeak memory: {peak:.0f} MB. The last snapshot has {len(snapshot) / 1e6:.0f} MB, and restores.")


if __name__ == "__main__":
    main()
