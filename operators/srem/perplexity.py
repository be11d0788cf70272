"""An article's perplexity. The logarithm and the exponential are series, since libm's last bit varies by machine."""

import math

from topicwire.operators.kernels.jit import inlined
from topicwire.operators.kernels.lanes import LANES, Lanes, exponent, load, mantissa, splat, total
from topicwire.operators.srem.workspace import COUNT, LIKELIHOOD, THETA, Workspace

LN_2 = 0.6931471805599453
_TERMS = 8


@inlined
def perplexity(distinct_words: int, length: int, work: Workspace) -> float:
    """The inverse geometric mean of the tokens' probabilities in the last sweep."""
    inverse_sum, bits = 1 / total(load(work.by_topic, THETA, 0)), splat(0)
    for block in range(0, distinct_words, LANES):
        bits += load(work.by_word, COUNT, block) * _log2(load(work.by_word, LIKELIHOOD, block) * inverse_sum)
    return _exp2(-total(bits) / length)


@inlined
def _log2(numbers: Lanes) -> Lanes:
    ratio, series = (mantissa(numbers) - 1) / (mantissa(numbers) + 1), splat(0)
    for term in range(_TERMS, 0, -1):
        series = series * (ratio * ratio) + 1 / (2 * term - 1)
    return exponent(numbers) + series * ratio * (2 / LN_2)


@inlined
def _exp2(bits: float) -> float:
    whole = math.floor(bits)
    rest, series = (bits - whole) * LN_2, 1.0
    for term in range(_TERMS, 0, -1):
        series = 1 + series * rest * (1 / term)
    return math.ldexp(series, whole)
