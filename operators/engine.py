"""The kernel that takes each article in turn from text to results: screened for repeats, counted, labelled, learned."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import Bytes
from topicwire.operators.kernels.jit import hot_kernel, inlined
from topicwire.operators.srem.statistics import Candidates, Results, Statistics, new_results
from topicwire.operators.srem.sweeps import Tuning, needs_attention, take_article
from topicwire.operators.srem.workspace import Workspace, new_workspace
from topicwire.operators.text.counting import count_words
from topicwire.operators.text.passages import MAX_ARTICLES, Passage
from topicwire.operators.text.repeats import Ids, Log, has_room_for_article, screen
from topicwire.operators.text.string_table import Table, has_room
from topicwire.operators.text.tokens import Rules, ScanSpace, Tokens, read_tokens, scan_space


class Limits(NamedTuple):
    """`allowance` is how many words an article may add. `warm_up` is a value of `learned`."""

    max_words: int
    allowance: int
    warm_up: int


class Scratch(NamedTuple):
    """Room for one article at a time, and for a passage's results. No result depends on what it held before."""

    scan: ScanSpace
    words: NDArray[np.int32]
    counts: NDArray[np.int32]
    work: Workspace
    results: Results


class _Kept(threading.local):
    """Each thread has its own, since the kernel releases the GIL."""

    room = 0, 0
    scratch: Scratch


_kept = _Kept()


def scratch_for(num_topics: int, entries: int) -> Scratch:
    """This thread's, with room for at least so many topics and entries of the vocabulary."""
    kept_topics, kept_entries = _kept.room
    if num_topics > kept_topics or entries > kept_entries:
        num_topics, entries = room = max(num_topics, kept_topics), max(entries, kept_entries)
        words, counts = np.empty((2, entries + 1), np.int32)
        work, results = new_workspace(num_topics, entries), new_results(MAX_ARTICLES)
        _kept.scratch, _kept.room = Scratch(scan_space(entries), words, counts, work, results), room
    return _kept.scratch


@hot_kernel
def advance(
    passage: Passage,
    ids: Ids,
    first: int,
    log: Log,
    rules: Rules,
    table: Table,
    model: Statistics,
    candidates: Candidates,
    tuning: Tuning,
    limits: Limits,
    learn_until: int,
    min_weight: float,
    text: Bytes,
    tokens: Tokens,
    scratch: Scratch,
) -> tuple[int, int, bool]:
    """Label the articles from number `first` on. Returns how many, how many topics they have, and if upkeep is due.

    Unless `learn_until` is 0, it learns all but repeats, and stops for upkeep: at that count of articles learned, when
    the model needs attention, and when the next article might lack room. `text` is scratch for `screen`, and then for
    `read_tokens`.
    """
    folded, (scan, words, counts, work, results) = passage.folded, scratch
    progress, done = model.progress[0], 0
    while True:
        is_due = learn_until > 0 and (progress.learned >= learn_until or _needs_upkeep(log, table, model, limits))
        if is_due or first + done == len(folded.ends):
            return done, results.outcomes[done - 1].last if done else 0, is_due
        outcome = results.outcomes[done]
        outcome.warming_up = progress.learned < limits.warm_up
        outcome.repeat = learn_until > 0 and screen(log, folded, ids, first + done, text)
        is_learned = learn_until > 0 and not outcome.repeat
        max_size = table.size[0] + limits.allowance if is_learned else 0
        found = read_tokens(passage, first + done, rules, table, max_size, text, scan, tokens)
        size, unknown = count_words(tokens.words[:found], scan.tally, words, counts)
        bag = words[:size], counts[:size], unknown
        take_article(model, candidates, tuning, bag, is_learned, min_weight, work, results, done)
        done += 1


@inlined
def _needs_upkeep(log: Log, table: Table, model: Statistics, limits: Limits) -> bool:
    has_space = has_room_for_article(log) and has_room(table, limits.allowance)
    return bool(needs_attention(model) or model.progress[0].vocabulary > limits.max_words or not has_space)
