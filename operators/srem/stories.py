"""Notices a new story: hot words pick out its articles, which gather in a candidate until it is ripe to be a topic.

A word's heat rises by one with each article that uses it, and leaks away several times faster than its usual rate would
raise it. So on an unchanging stream words stay cold, however badly the topics fit, and the topics are left alone.
"""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import LANES, Floats
from topicwire.operators.srem.statistics import MAX_USES, NONE, USE_BITS, Candidates, Statistics
from topicwire.operators.srem.workspace import EXPLAINED, NOVELTY, SHARED, Workspace

# Columns of `word_heat`, both as of the word's last use.
_ARTICLES, _HEAT, HEAT_COLUMNS = range(3)
MEMORY = 20_000  # A word's usual rate is taken over about this many articles.
LEAK = 3.5  # Heat leaks at this many times the usual rate.
PRIOR_ARTICLES = 4.2  # Added to every word's articles, or the rarest would never cool.
OWN_HEAT = 0.67  # This much of the heat is left out of the usual rate, or a slow story would soon count as usual.
HOT = 3.4  # Heat beyond this is novelty.
MAX_HEAT = 11.0

CANDIDATES = LANES
CELLS = 4096
SHORT_ARTICLE = 10  # Novelty is for each distinct word, counting this many more, so that one word is not enough.
FULL_NOVELTY = 0.016  # An article this novel counts as one in evidence, and none counts for more.
MIN_EVIDENCE = 0.25  # An article with less is ignored.
MATCH = 0.5  # An article joins a candidate that holds this much of its novelty.
TIE_BREAK = 0.016  # Each unit of evidence makes a candidate this much the better match.
FADING = 0.002  # Of the evidence, with every article.
RIPE_EVIDENCE = 8.0
WORTH = 1.5  # A story must be this many times the size of the topic that it replaces, since bursts exaggerate.

KEY_USES = 2  # A key word is a hot one that this many of a candidate's articles used.
MIN_KEYS = 3
RETRY = 0.8  # A candidate with too few key words keeps this much of the evidence that it needs.
SURPRISE = 5.0  # The key words must be this many times commoner in the candidate than in any topic.
YOUNG_SURPRISE = 20.0  # A young topic has yet to learn most of its story's words, and the rest are no new story.
YOUTH = 8000  # Articles in the stream.


def new_candidates() -> Candidates:
    shape = CANDIDATES, CELLS
    return Candidates(
        np.zeros(CANDIDATES), np.zeros(shape, np.int32), np.zeros(shape, np.uint8), np.zeros(shape, np.float32)
    )


def renumber_words(candidates: Candidates, kept: NDArray[np.int64], vocabulary: int) -> None:
    """Follow a `vocabulary` that now holds only the `kept` words, which are in ascending order."""
    new_ids = np.full(vocabulary, NONE, np.int32)
    new_ids[kept] = np.arange(len(kept))
    in_use = np.s_[:, : min(vocabulary, CELLS)]
    evidence, words, uses, tokens = candidates
    before = Candidates(evidence, words[in_use].copy(), uses[in_use].copy(), tokens[in_use].copy())
    words[:] = uses[:] = tokens[:] = 0
    _move_words(before, new_ids, candidates)


@kernel
def _move_words(before: Candidates, new_ids: NDArray[np.int32], candidates: Candidates) -> None:
    """Of words that now share a cell, the most used stays."""
    for candidate in range(CANDIDATES):
        for old_cell in range(before.uses.shape[1]):
            old = candidate, old_cell
            word = new_ids[before.words[old]] if before.uses[old] else NONE
            cell = candidate, word & (CELLS - 1)
            if word != NONE and before.uses[old] > candidates.uses[cell]:
                candidates.words[cell] = word
                candidates.uses[cell], candidates.tokens[cell] = before.uses[old], before.tokens[old]


def hand_over(model: Statistics, candidates: Candidates, candidate: int) -> tuple[NDArray[np.int32], Floats]:
    """A ripe candidate's words and their counts. The rest of its story's traces go, or it could be born twice."""
    words, uses = candidates.words[candidate], candidates.uses[candidate]
    story = words[uses > 0], candidates.tokens[candidate, uses > 0]
    keys = np.flatnonzero(uses >= KEY_USES)
    keys = keys[model.word_heat[words[keys], _HEAT] > HOT + 1]
    shared = ((candidates.words[:, keys] == words[keys]) & (candidates.uses[:, keys] > 0)).sum(axis=1)
    model.word_heat[words[keys], _HEAT] = 0
    for other in (candidate, *np.flatnonzero(shared >= MIN_KEYS)):
        candidates.evidence[other] = candidates.uses[other] = 0
    return story


@inlined
def youth(model: Statistics, topic: int) -> float:
    """1 at a topic's birth, falling to 0."""
    return float(max(model.topic_young_until[topic] - model.progress[0].learned, 0) * (1 / YOUTH))


@inlined
def topic_use(model: Statistics, topic: int) -> float:
    """The mean of a topic's recent and long-run shares. A young or pinned one counts as the whole stream."""
    progress = model.progress[0]
    if youth(model, topic) or model.topic_pinned[topic]:
        return 1.0
    if not model.topic_totals[topic]:
        return 0.0
    recent = model.topic_activity[topic] / progress.activity if progress.activity else 0.0
    return float(recent + model.topic_totals[topic] / progress.tokens) / 2


@inlined
def _least_use(model: Statistics) -> float:
    least = 1.0
    for topic in range(len(model.topic_totals)):
        least = min(least, topic_use(model, topic))
    return least


@inlined
def usual_rate(model: Statistics, word: int) -> float:
    """The share of recent articles that used the word, as of its last use."""
    return float(model.word_heat[word, _ARTICLES] / min(model.progress[0].learned, MEMORY))


@inlined
def warm_words(model: Statistics, words: NDArray[np.int32], work: Workspace) -> float:
    """Heat the words of an article that is about to be learned. Note each one's novelty, and return the sum."""
    now, novelty = model.progress[0].learned + 1, 0.0
    leak = LEAK / min(now, MEMORY)
    for position in range(len(words)):
        word = np.uint32(words[position])
        gap = now - (model.word_usage[word] >> USE_BITS)
        heat = _cooled(model, words[position], leak * gap)
        kept = MEMORY / (MEMORY + gap) if now > MEMORY else 1.0
        model.word_heat[word, _ARTICLES] = model.word_heat[word, _ARTICLES] * kept + 1
        model.word_heat[word, _HEAT] = min(heat + 1, MAX_HEAT)
        work.by_word[NOVELTY, position] = max(heat - HOT, 0.0)
        novelty += work.by_word[NOVELTY, position]
    return novelty


@inlined
def _cooled(model: Statistics, word: int, leak: float) -> float:
    articles, heat = model.word_heat[np.uint32(word), _ARTICLES], model.word_heat[np.uint32(word), _HEAT]
    return float(max(heat - leak * (articles - OWN_HEAT * heat + PRIOR_ARTICLES), 0.0))


@inlined
def watch(
    model: Statistics,
    candidates: Candidates,
    words: NDArray[np.int32],
    counts: NDArray[np.int32],
    novelty: float,
    prior_mass: float,
    work: Workspace,
) -> None:
    """Put an article that was just learned in a candidate, if it is novel. Set `ripe` if that one should be born."""
    evidence = candidates.evidence
    for candidate in range(CANDIDATES):
        # The small step takes it to zero before it can turn denormal.
        evidence[candidate] = max(evidence[candidate] * (1 - FADING) - 1e-9, 0.0)
    full_novelty = FULL_NOVELTY * (len(words) + SHORT_ARTICLE)
    if novelty < MIN_EVIDENCE * full_novelty:
        return
    candidate, shared = _best_match(candidates, words, work)
    if shared < MATCH * novelty:
        candidate, shared = 0, novelty
        for other in range(CANDIDATES):
            candidate = other if evidence[other] < evidence[candidate] else candidate
        _clear(candidates, candidate)
    _add(candidates, candidate, words, counts)
    evidence[candidate] += min(shared / full_novelty, 1.0)
    # Fading evidence measures the story's share of the stream, which must be worth the topic that it would replace.
    if evidence[candidate] >= RIPE_EVIDENCE and evidence[candidate] * FADING >= WORTH * _least_use(model):
        _judge(model, candidates, candidate, prior_mass, work)


@inlined
def _best_match(candidates: Candidates, words: NDArray[np.int32], work: Workspace) -> tuple[int, float]:
    """The candidate that holds most of the article's novelty, and how much. Evidence settles a close call."""
    shared = work.by_topic[SHARED]
    for candidate in range(CANDIDATES):
        shared[candidate] = 0
    for position in range(len(words)):
        if work.by_word[NOVELTY, position]:
            word, novelty = words[position], work.by_word[NOVELTY, position]
            for candidate in range(CANDIDATES):
                cell = candidate, word & (CELLS - 1)
                shared[candidate] += novelty * ((candidates.words[cell] == word) & (candidates.uses[cell] > 0))
    best, best_score = 0, 0.0
    for candidate in range(CANDIDATES):
        score = shared[candidate] * (1 + TIE_BREAK * candidates.evidence[candidate])
        if score > best_score:
            best, best_score = candidate, score
    return best, shared[best]


@inlined
def _clear(candidates: Candidates, candidate: int) -> None:
    candidates.evidence[candidate] = 0
    for cell in range(CELLS):
        candidates.uses[candidate, cell] = 0


@inlined
def _add(candidates: Candidates, candidate: int, words: NDArray[np.int32], counts: NDArray[np.int32]) -> None:
    """A word that only one article used gives up its cell to a newcomer."""
    for position in range(len(words)):
        word = words[position]
        cell = candidate, word & (CELLS - 1)
        if candidates.uses[cell] and candidates.words[cell] == word:
            candidates.uses[cell] = min(candidates.uses[cell] + 1, MAX_USES)
            candidates.tokens[cell] += np.float32(counts[position])
        elif candidates.uses[cell] <= 1:
            candidates.words[cell], candidates.uses[cell], candidates.tokens[cell] = word, 1, counts[position]


@inlined
def _judge(model: Statistics, candidates: Candidates, candidate: int, prior_mass: float, work: Workspace) -> None:
    """A candidate with enough evidence is ripe, or is dropped as a surge in a known topic, or waits for key words."""
    progress, explained = model.progress[0], work.by_topic[EXPLAINED]
    for topic in range(len(model.topic_totals)):
        explained[topic] = 0
    leak, keys, key_tokens, tokens = LEAK / min(progress.learned, MEMORY), 0, 0.0, 0
    for cell in range(CELLS):
        tokens += int(candidates.tokens[candidate, cell]) * (candidates.uses[candidate, cell] > 0)
    for cell in range(CELLS):
        uses, word = candidates.uses[candidate, cell], candidates.words[candidate, cell]
        if uses < KEY_USES:
            continue
        if _cooled(model, word, leak * (progress.learned - (model.word_usage[word] >> USE_BITS))) <= HOT:
            continue
        keys += 1
        key_tokens += candidates.tokens[candidate, cell]
        # The topics have learned this story already, and the articles that heated the word too. That explains nothing.
        recent = candidates.tokens[candidate, cell] * (1 + (HOT + 1) / uses) * progress.weight
        if recent < model.word_totals[word]:
            older = np.float32(1 - recent / model.word_totals[word])
            for topic in range(len(model.topic_totals)):
                explained[topic] += model.word_topic[word, topic] * older
    if keys < MIN_KEYS:
        candidates.evidence[candidate] = RETRY * RIPE_EVIDENCE
        return
    for topic in range(len(model.topic_totals)):
        surprise = YOUNG_SURPRISE if youth(model, topic) else SURPRISE
        if key_tokens / tokens <= surprise * explained[topic] / (model.topic_totals[topic] + prior_mass):
            _clear(candidates, candidate)
            return
    progress.ripe = candidate
