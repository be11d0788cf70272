"""Generated text: every word is a number, spelled in letters so that any tokenizer finds the same words."""

import numpy as np
from numpy.typing import NDArray

LETTERS = 7
ONE_OFF_WORDS = 26**LETTERS // 2  # The numbers from here on are for words that are used only once.

Numbers = NDArray[np.int64]


def zipf(random: np.random.Generator, size: int, shape: tuple[int, int]) -> Numbers:
    """Numbers below `size`, with about the frequencies that words have."""
    return np.asarray((size + 1) ** random.random(shape), np.int64) - 1


def spelled(words: Numbers) -> list[str]:
    """A text for each row."""
    letters = np.full((*words.shape, LETTERS + 1), ord(" "), np.uint8)
    letters[..., :LETTERS] = words[..., None] // 26 ** np.arange(LETTERS) % 26 + ord("a")
    return [row.tobytes().decode() for row in letters]
