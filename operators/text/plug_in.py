"""Carries the tokens of a user's own tokenizer to the scanner."""

import re
from collections.abc import Callable, Iterable

from topicwire.operators.text.string_table import MAX_WORD_BYTES

TokenizerFunction = Callable[[str], Iterable[str]]

# The saved vocabulary is lines of valid UTF-8.
_UNSTORABLE = re.compile("[\x00-\x1f\ud800-\udfff]")
_SURELY_SHORT = MAX_WORD_BYTES // 4


def as_lines(tokens: Iterable[str]) -> str:
    """The tokens that the vocabulary can hold, each followed by a newline."""
    if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
        raise TypeError(f"the tokenizer must return an iterable of str, not {type(tokens).__name__}")
    lines = []
    for token in tokens:
        if not isinstance(token, str):
            raise TypeError(f"the tokenizer must return an iterable of str, but one token is {type(token).__name__}")
        word = (token if token.isprintable() else _UNSTORABLE.sub(" ", token)).strip()
        if word and (len(word) <= _SURELY_SHORT or len(word.encode()) <= MAX_WORD_BYTES):
            lines.append(word)
    return "\n".join([*lines, ""])
