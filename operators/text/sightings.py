"""Counts up to three sightings of recent sentences or phrases, in a small table that keeps only part of each hash."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import unsigned
from topicwire.operators.kernels.jit import inlined

MAX_SIGHTINGS = 3
_COUNT_BITS = 2

# A cell has the count in its lowest bits, and part of the hash in the rest.
type Sightings = NDArray[np.uint8] | NDArray[np.uint16]


def new_sentence_sightings() -> NDArray[np.uint16]:
    return np.zeros(1 << 18, np.uint16)


def new_phrase_sightings() -> NDArray[np.uint8]:
    """So few bits that guessing at pairs of a story's words finds more false matches than true ones."""
    return np.zeros(1 << 16, np.uint8)


@inlined
def times_seen(sightings: Sightings, code: int) -> int:
    place, mark = _place_and_mark(sightings, code)
    cell = np.int64(sightings[place])
    return int(cell & MAX_SIGHTINGS if cell >> _COUNT_BITS == mark else 0)


@inlined
def note_sighting(sightings: Sightings, code: int) -> None:
    """What has been seen more than once gives up its cell one sighting at a time."""
    place, mark = _place_and_mark(sightings, code)
    cell = np.int64(sightings[place])
    if cell >> _COUNT_BITS == mark:
        sightings[place] = cell + (cell & MAX_SIGHTINGS < MAX_SIGHTINGS)
    else:
        sightings[place] = cell - 1 if cell & MAX_SIGHTINGS > 1 else mark << _COUNT_BITS | 1


@inlined
def _place_and_mark(sightings: Sightings, code: int) -> tuple[np.uint64, int]:
    mark_bits = 8 * sightings.itemsize - _COUNT_BITS
    return unsigned((code >> 32) & (len(sightings) - 1)), (code >> 8) & ((1 << mark_bits) - 1)
