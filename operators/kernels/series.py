"""The logarithm and the exponential as series, since libm's last bit varies by machine."""

import math

from topicwire.operators.kernels.jit import inlined
from topicwire.operators.kernels.lanes import Lanes, exponent, mantissa, splat

LN_2 = 0.6931471805599453
_TERMS = 8


@inlined
def log2(numbers: Lanes) -> Lanes:
    ratio, series = (mantissa(numbers) - 1) / (mantissa(numbers) + 1), splat(0)
    for term in range(_TERMS, 0, -1):
        series = series * (ratio * ratio) + 1 / (2 * term - 1)
    return exponent(numbers) + series * ratio * (2 / LN_2)


@inlined
def exp2(bits: float) -> float:
    whole = math.floor(bits)
    rest, series = (bits - whole) * LN_2, 1.0
    for term in range(_TERMS, 0, -1):
        series = 1 + series * rest * (1 / term)
    return math.ldexp(series, whole)
