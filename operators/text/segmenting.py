"""Parts folded Chinese and Japanese into pieces that the scanner takes for words. It needs no dictionary."""

import numpy as np

from topicwire.operators.kernels.byte_ops import PADDING, Bytes, copy_bytes, decode, unsigned
from topicwire.operators.kernels.jit import hot_kernel, inlined
from topicwire.operators.text.gaps import TOUCH_SIGN
from topicwire.operators.text.passages import Text
from topicwire.operators.text.shifts import NO_SHIFTS, Shifts, closed, room_for_shifts

_SPACED, _HAN, _KATAKANA, _GRAMMAR = range(4)
_PARTICLES = "的了是这這们們吗嗎呢吧他她"
_FIRST_LEAD_BYTE = 0xE3  # Of U+3000, below which every script is left as it is.
_HAN_PLANES = (0x20000, 0x40000)
_MAX_EXPANSION = 3
_TOUCH = ord(TOUCH_SIGN)


def _kinds() -> Bytes:
    kinds = np.full(0x10000, _SPACED, np.uint8)
    kinds[0x3005:0x3007] = kinds[0x3400:0xA000] = kinds[0xF900:0xFB00] = _HAN
    kinds[0x30A0:0x3100] = kinds[0x31F0:0x3200] = _KATAKANA
    kinds[0x3040:0x30A0] = kinds[list(map(ord, _PARTICLES))] = _GRAMMAR  # Hiragana too.
    return kinds


_KINDS = _kinds()


def segmented(folded: Text) -> tuple[Text, Shifts]:
    """Han characters in overlapping pairs, and runs of katakana whole. Grammar is left in single characters."""
    spaced = Text(np.empty(_MAX_EXPANSION * len(folded.data), np.uint8), np.empty_like(folded.ends))
    # At most, a character of three bytes and one of a single byte take turns.
    shifts = room_for_shifts(len(folded.data) // 2)
    if not (rows := _segment(folded, spaced, shifts)):
        return folded, NO_SHIFTS
    data = spaced.data[: spaced.ends[-1] + PADDING]
    data[-PADDING:] = 0
    return Text(data, spaced.ends), closed(shifts, rows)


@hot_kernel
def _segment(folded: Text, spaced: Text, shifts: Shifts) -> int:
    """Fill `spaced` and return the number of `shifts`, or 0 if a quick look shows that nothing would change."""
    text, highest = folded.data, np.uint8(0)
    for position in range(len(text)):
        highest = max(highest, text[position])
    if highest < _FIRST_LEAD_BYTE:
        return 0

    position = written = previous_start = 0
    previous_kind, was_pair, rows = _SPACED, False, 1
    for article in range(len(folded.ends)):
        while position < folded.ends[article]:
            kind, end = _next_piece(text, position, folded.ends[article])
            is_pair = kind == _HAN and previous_kind == _HAN
            # The first pair of a run only completes the character before it.
            start = previous_start if is_pair and was_pair else position
            if kind != previous_kind or kind == _GRAMMAR or start < position:
                spaced.data[written] = _TOUCH
                written += 1
                shifts[rows, 0], shifts[rows, 1] = written, start
                rows += 1
            written = copy_bytes(text, start, end, spaced.data, written)
            previous_kind, previous_start, was_pair, position = kind, position, is_pair, end
        spaced.ends[article] = written
    return rows


@inlined
def _next_piece(text: Bytes, start: int, article_end: int) -> tuple[int, int]:
    """The kind and the end of one character, or of a stretch in which none can be Chinese or Japanese."""
    if text[start] >= _FIRST_LEAD_BYTE:
        code_point, end = decode(text, start)
        if code_point < len(_KINDS):
            return int(_KINDS[code_point]), end
        return _HAN if _HAN_PLANES[0] <= code_point < _HAN_PLANES[1] else _SPACED, end
    end = start + 1
    while end < article_end and text[unsigned(end)] < _FIRST_LEAD_BYTE:
        end += 1
    return _SPACED, end
