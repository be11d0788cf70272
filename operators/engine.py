"""The kernel that takes each article in turn: screened for repeats, read, given its story and topics, and learned."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.profiles import (
    ACTIVITY_STEP,
    COSINE,
    fade_activity,
    match,
)
from topicwire.operators.clusters.state import LABEL_BYTES, NONE
from topicwire.operators.kernels.byte_ops import BLOCK, Bytes, copy_block, unsigned
from topicwire.operators.kernels.jit import hot_kernel, inlined, spliced
from topicwire.operators.scratch import Scratch
from topicwire.operators.srem.learning import count_article, learn_topics
from topicwire.operators.srem.statistics import Statistics
from topicwire.operators.srem.sweeps import divide, read_bag
from topicwire.operators.srem.workspace import CHOSEN, ORDER
from topicwire.operators.stories.clock import day_of, tick
from topicwire.operators.stories.following import Stories, begin_story, find_story, join_story, teach_story
from topicwire.operators.text.counting import count_words
from topicwire.operators.text.headlines import Written, read_headline
from topicwire.operators.text.junk import sift
from topicwire.operators.text.lexicon import Lexicon, admit_words, note_article
from topicwire.operators.text.passages import Passage, article_at
from topicwire.operators.text.repeats import Ids, Log, has_room_for_article, id_hash, screen
from topicwire.operators.text.string_table import Table, has_room
from topicwire.operators.text.tokens import STOP, UNKNOWN, Rules, Tokens, read_tokens
from topicwire.operators.text.weighing import Keywords, headline_length, weigh
from topicwire.operators.topics import births, evidence
from topicwire.operators.topics.state import Topics

PROGRESS = np.dtype(
    [
        ("articles", np.int64),
        ("worded", np.int64),  # Those that had a usable word.
        ("originals", np.int64),  # Those of them that were no near copies.
        ("born", np.int64),  # The slot of a topic that the last article gave birth to, or NONE.
        ("relabelled", np.int64),  # The slot of a topic whose label the last article changed, or NONE.
    ]
)
# A feed with few originals, and so many articles for each, has nothing but its near copies to teach.
FEW_ORIGINALS, REPETITIVE = 100, 10
_ANY_WEIGHT = 1e-9


class Limits(NamedTuple):
    """`allowance` is how many words an article may add. `warm_up` is a value of `worded`."""

    max_words: int
    allowance: int
    warm_up: int
    half_life: int


class Memory(NamedTuple):
    """All that the kernel knows of the stream."""

    log: Log
    rules: Rules
    table: Table
    lexicon: Lexicon
    sentences: NDArray[np.uint16]
    phrases: NDArray[np.uint8]
    stories: Stories
    topics: Topics
    statistics: Statistics
    progress: NDArray[Any]  # One PROGRESS record.
    limits: Limits


class Batch(NamedTuple):
    """Articles, with NaN for each time that is not known, and room to read the longest."""

    passage: Passage
    ids: Ids
    keys: Ids
    times: NDArray[np.float64]
    text: Bytes
    tokens: Tokens


class _Reading(NamedTuple):
    """`kept` are the tokens that were read, and the first `headline` of them the headline's. The rest is sREM's bag."""

    kept: NDArray[np.int32]
    headline: int
    keywords: Keywords
    is_copy: bool
    words: NDArray[np.int32]
    counts: NDArray[np.int32]


@hot_kernel
def advance(
    batch: Batch, first: int, memory: Memory, learn_until: int, min_weight: float, scratch: Scratch
) -> tuple[int, int, bool]:
    """Label the articles from number `first` on. Returns how many, how many topics they have, and if upkeep is due.

    Unless `learn_until` is 0, it learns all but repeats, and stops for upkeep: at that value of `worded`, when a topic
    is born or relabelled, and when the next article might lack room. A `min_weight` of 0 lists the whole mixture.
    """
    progress, done, listed = memory.progress[0], 0, 0
    while True:
        is_due = learn_until > 0 and (progress.worded >= learn_until or _needs_upkeep(memory))
        article = first + done
        if is_due or article == len(batch.times):
            return done, listed, is_due
        outcome = scratch.outcomes[done]
        outcome.warming_up = progress.worded < memory.limits.warm_up
        outcome.repeat = learn_until > 0 and screen(memory.log, batch.passage.folded, batch.ids, article, batch.text)
        is_learned = learn_until > 0 and not outcome.repeat
        progress.articles += is_learned
        outcome.articles, outcome.first, outcome.last = progress.articles, listed, listed
        outcome.fit = outcome.perplexity = outcome.story = outcome.story_articles = 0
        reading = _read(batch, article, memory, is_learned, scratch, outcome)
        if len(reading.keywords.words):
            _take(batch, article, reading, memory, is_learned, min_weight, scratch, done)
        done, listed = done + 1, outcome.last


@inlined
def _needs_upkeep(memory: Memory) -> bool:
    progress, limits = memory.progress[0], memory.limits
    has_space = has_room_for_article(memory.log) and has_room(memory.table, limits.allowance)
    has_news = progress.born != NONE or progress.relabelled != NONE
    return bool(has_news or memory.lexicon.totals[0].size > limits.max_words or not has_space)


@spliced
def _read(batch: Batch, article: int, memory: Memory, is_learned: bool, scratch: Scratch, outcome: Any) -> _Reading:
    tokens, lexicon, table, first_entry = batch.tokens, memory.lexicon, memory.table, memory.rules.num_stop_words
    known, max_size = lexicon.totals[0].size, table.size[0] + memory.limits.allowance if is_learned else 0
    count = read_tokens(batch.passage, article, memory.rules, table, max_size, batch.text, scratch.scan, tokens)
    words = unknown = 0
    for word in tokens.words[:count]:
        words, unknown = words + (word != STOP), unknown + ((word == UNKNOWN) | (word >= known))
    outcome.tokens, outcome.unknown = words, unknown
    if is_learned:
        admit_words(lexicon, table, first_entry, scratch.text)
        memory.statistics.progress[0].vocabulary = lexicon.totals[0].size

    kept, is_copy = sift(tokens, count, lexicon, table, first_entry, memory.sentences, is_learned, scratch.junk)
    headline = headline_length(tokens, kept) if len(kept) else 0
    keywords = weigh(tokens, kept, headline, lexicon, scratch.scan.tally, scratch.weighing)
    for rank in range(len(kept)):
        scratch.read[rank] = tokens.words[unsigned(kept[rank])]
    size = count_words(scratch.read[: len(kept)], scratch.scan.tally, scratch.words, scratch.counts)[0]
    return _Reading(kept, headline, keywords, is_copy, scratch.words[:size], scratch.counts[:size])


@spliced
def _take(
    batch: Batch,
    article: int,
    reading: _Reading,
    memory: Memory,
    is_learned: bool,
    min_weight: float,
    scratch: Scratch,
    done: int,
) -> None:
    """Label an article that has keywords as number `done` of the outcomes, and perhaps learn it."""
    stories, progress, outcome = memory.stories, memory.progress[0], scratch.outcomes[done]
    length, lead = _find_topics(reading, memory, min_weight, scratch, outcome)
    if is_learned:
        tick(stories.clock[0], batch.times[article])
    day = day_of(stories.clock[0], batch.times[article])
    match(stories.clusters, reading.keywords, scratch.story_matches)
    story = find_story(stories, scratch.story_matches, len(reading.keywords.words), day)
    if is_learned:
        article_id = id_hash(batch.ids, article)
        if story == NONE:
            story = begin_story(stories, article_id, id_hash(batch.keys, article), memory.lexicon.totals[0].size)
        join_story(stories, story, reading.keywords, article_id, day)
        progress.worded += 1
        progress.originals += not reading.is_copy
        if not reading.is_copy or progress.originals < min(FEW_ORIGINALS, progress.worded / REPETITIVE):
            _learn(batch, article, reading, length, lead, story, memory, scratch)
        if progress.born != NONE:
            newborn, outcome.last = scratch.listed[outcome.first], outcome.first + 1
            newborn.slot, newborn.weight = progress.born, 1
        elif lead != NONE:
            evidence.credit_topics(memory.topics, scratch.work, scratch.evidence, lead)
    if story != NONE:
        outcome.story, outcome.story_articles = stories.records[story].id, stories.records[story].articles
        for position in range(0, LABEL_BYTES, BLOCK):
            copy_block(stories.clusters.labels[story], position, scratch.story_labels[done], position)


@spliced
def _find_topics(
    reading: _Reading, memory: Memory, min_weight: float, scratch: Scratch, outcome: Any
) -> tuple[int, int]:
    """List the article's topics. Returns its number of known tokens, and the lane of the leading topic or NONE."""
    model, work = memory.statistics, scratch.work
    match(memory.topics.clusters, reading.keywords, scratch.topic_matches)
    length, mass = read_bag(model, reading.words, reading.counts, work)
    evidence.choose_topics(memory.topics, scratch.topic_matches, model, length, mass, work, scratch.evidence)
    explained, perplexity = divide(model, len(reading.words), length, mass, work)
    outcome.fit, outcome.perplexity = evidence.rounded(explained / len(reading.kept)), evidence.rounded(perplexity)
    lead = evidence.weigh_topics(work, scratch.evidence)
    if lead != NONE or not min_weight:
        min_support = evidence.MIN_SUPPORT if min_weight else 0.0
        listed = scratch.listed[outcome.first :]
        outcome.last += evidence.list_topics(work, scratch.evidence, max(min_weight, _ANY_WEIGHT), min_support, listed)
    return length, lead


@spliced
def _learn(
    batch: Batch, article: int, reading: _Reading, length: int, lead: int, story: int, memory: Memory, scratch: Scratch
) -> None:
    """Teach the article's story. Then the story gives birth to a topic, or the article teaches its nearest."""
    stories, topics, model, lexicon = memory.stories, memory.topics, memory.statistics, memory.lexicon
    progress, keywords, work, text = memory.progress[0], reading.keywords, scratch.work, scratch.text
    matches, founders, terms = scratch.story_matches, scratch.founders, scratch.headline[: keywords.in_headline]
    written = Written(article_at(batch.passage.written, article)[0], batch.tokens, reading.kept, reading.headline)
    read_headline(written, keywords, lexicon, memory.table, memory.rules.num_stop_words, memory.phrases, terms)

    lane = work.places[ORDER, 0]
    nearest = int(np.int64(work.places[CHOSEN, lane]))
    cover, noted = float(scratch.topic_matches[COSINE, nearest]), lexicon.totals[0].noted
    evidence.note_background(topics, scratch.topic_matches, NONE if lead == NONE else nearest, noted)
    progress.born = births.slot_for_birth(topics, stories, matches, keywords, cover, lead != NONE, founders)
    teach_story(stories, story, keywords, terms, matches[COSINE, story], cover, text)
    if progress.born != NONE:
        founders[story] = True
        births.give_birth(topics, progress.born, stories, matches, founders, terms, model, length, text, scratch.poured)
    else:
        teaches_counts, teaches_profile = evidence.lessons(topics, nearest, scratch.evidence[evidence.SUPPORT, lane])
        if teaches_counts:
            learn_topics(model, len(reading.words), work)
        story_articles, words = stories.clusters.slots[story].articles, lexicon.totals[0].size
        if teaches_profile and evidence.teach_topic(topics, nearest, keywords, terms, story_articles, words, text):
            progress.relabelled = nearest

    count_article(model, reading.words, length, memory.limits.half_life, work)
    note_article(lexicon, reading.words)
    if not lexicon.totals[0].noted % ACTIVITY_STEP:
        fade_activity(stories.clusters)
        fade_activity(topics.clusters)
