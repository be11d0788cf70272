"""An article's perplexity. The logarithm and the exponential are series, since libm's last bit varies by machine."""

import math

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.jit import inlined
from topicwire.operators.lanes import load, total
from topicwire.operators.workspace import LIKELIHOOD, THETA, Workspace

LN_2 = 0.6931471805599453
_RESCUED_BITS = 512
_TERMS = 8


@inlined
def perplexity(counts: NDArray[np.int32], length: int, work: Workspace) -> float:
    """The inverse geometric mean of the tokens' probabilities in the last sweep."""
    product, rescues = 1.0, 0
    for position in range(len(counts)):
        for _ in range(counts[position]):
            product *= work.by_word[LIKELIHOOD, position]
            # Likelihoods are not normalized, so the product can leave float64's range at either end.
            if product < 2.0**-_RESCUED_BITS:
                product, rescues = product * 2.0**_RESCUED_BITS, rescues + 1
            elif product > 2.0**_RESCUED_BITS:
                product, rescues = product * 2.0**-_RESCUED_BITS, rescues - 1
    bits = (rescues * _RESCUED_BITS - _log2(product)) / length
    return total(load(work.by_topic, THETA, 0)) * _exp2(bits)


@inlined
def _log2(number: float) -> float:
    mantissa, exponent = math.frexp(number)
    ratio, series = (mantissa - 1) / (mantissa + 1), 0.0
    for term in range(_TERMS, 0, -1):
        series = series * ratio * ratio + 1 / (2 * term - 1)
    return exponent + series * ratio * (2 / LN_2)


@inlined
def _exp2(bits: float) -> float:
    whole = math.floor(bits)
    rest, series = (bits - whole) * LN_2, 1.0
    for term in range(_TERMS, 0, -1):
        series = 1 + series * rest * (1 / term)
    return math.ldexp(series, whole)
