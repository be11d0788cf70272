"""What the algorithms' kernels share: tables by topic, random numbers, the digamma function and the exponential."""

import math

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.jit import inlined
from topicwire.operators.kernels.lanes import LANES, Floats, Lanes, aligned, load, maximum, splat, store, whole_lanes

Array = NDArray[np.float64]
Generator = NDArray[np.int64]  # Each draw advances its first number.

_STRIDE, _FIRST_MIXER, _SECOND_MIXER = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)
# Two factors this small still make a normal float32. Denormal ones would slow the arithmetic.
_LOWEST_EXPONENT = -30.0


def topic_table(rows: int, num_topics: int) -> Floats:
    """Zeros, with a column for each topic and more to make whole lanes."""
    return aligned(np.zeros, rows, whole_lanes(num_topics))


def table_bytes(rows: int, num_topics: int) -> int:
    return 4 * rows * whole_lanes(num_topics)


@inlined
def add(table: Floats, row: int, block: int, amounts: Lanes) -> None:
    store(table, row, block, load(table, row, block) + amounts)


@inlined
def copy_row(source: Floats, row: int, target: Floats, target_row: int) -> None:
    for block in range(0, source.shape[1], LANES):
        store(target, target_row, block, load(source, row, block))


def new_generator(*seeds: int) -> Generator:
    # The spare numbers keep two threads' counters off one cache line.
    return np.random.SeedSequence(seeds).generate_state(LANES, np.uint64).view(np.int64)


@inlined
def uniform(generator: Generator) -> float:
    """From 0 up to but not including 1, by SplitMix64."""
    bits = np.uint64(generator[0]) + _STRIDE
    generator[0] = np.int64(bits)
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIXER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIXER
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53)


@inlined
def digamma(value: float) -> float:
    """For a positive value, to about ten digits: the recurrence, then the asymptotic series."""
    # The recurrence's sum of reciprocals is kept as one fraction, which saves the divisions.
    above, below = 0.0, 1.0
    while value < 7:
        above, below, value = above * value + below, below * value, value + 1
    square = 1 / (value * value)
    series = square * (1 / 12 - square * (1 / 120 - square * (1 / 252 - square / 240)))
    return math.log(value) - 0.5 / value - series - above / below


@inlined
def exp(exponents: Lanes) -> Lanes:
    """To about five digits, as the 32nd power of a short series."""
    part = maximum(exponents, _LOWEST_EXPONENT) * (1 / 32)
    power = splat(1)
    for term in range(7, 0, -1):
        power = power * part * (1 / term) + 1
    for _ in range(5):
        power = power * power
    return power


@inlined
def exp_digamma(values: Lanes, shift: float) -> Lanes:
    """exp(digamma(values) + shift), to about five digits. A shift keeps tiny results apart from each other."""
    pair = (values + 1) * (values + 2)
    reciprocals = (pair + values * (values * 2 + 3)) / (values * pair)
    middle = values + 2.5
    inverse = splat(1) / middle
    series = (splat(1 / 24) - inverse * inverse * (37 / 5760)) * inverse + middle
    return series * exp(splat(shift) - reciprocals)
