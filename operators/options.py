"""The options that define a model. Importing this does not load numba."""

import re
from dataclasses import dataclass
from numbers import Integral

LIMITS = {
    "num_topics": (2, 10_000),
    "seed": (0, 2**63 - 1),
    "max_words": (1, 10_000_000),
    # With a longer memory, a float32 count would outgrow what one article adds to it.
    "half_life": (100, 1_000_000),
}
# A snapshot holds the float32 counts in one msgpack string, which ends at 4 GiB.
MAX_COUNTS = 1_000_000_000


@dataclass(frozen=True)
class ModelOptions:
    """What a model is built with. Its snapshot carries these, so they are given once.

    `num_topics` is the most that can be live at once. `language` is one or more codes, separated by commas.
    `stop_words` replaces the list that it would choose; an empty tuple means none.
    An article's influence halves after `half_life` more articles.
    """

    num_topics: int = 400
    seed: int = 0
    language: str = "en"
    stop_words: tuple[str, ...] | None = None
    max_words: int = 80_000
    half_life: int = 100_000

    def __post_init__(self) -> None:
        for name, (lowest, highest) in LIMITS.items():
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, Integral) or not lowest <= int(value) <= highest:
                raise ValueError(f"{name} must be a whole number from {lowest:,} to {highest:,}, not {value!r}")
            object.__setattr__(self, name, int(value))
        if self.num_topics * self.max_words > MAX_COUNTS:
            raise ValueError(
                f"num_topics times max_words must be at most {MAX_COUNTS:,}: "
                f"with {self.num_topics:,} topics, set max_words to {MAX_COUNTS // self.num_topics:,} or less"
            )
        if not isinstance(self.language, str) or "" in language_codes(self.language):
            raise ValueError(f"language must be a code such as 'en', or several such as 'en,fr', not {self.language!r}")
        object.__setattr__(self, "language", ",".join(language_codes(self.language)))
        if self.stop_words is not None:
            object.__setattr__(self, "stop_words", _as_words(self.stop_words))


def language_codes(language: str) -> list[str]:
    """The distinct codes in a list such as `pt_BR, EN`, sorted, in lower case and without their regions."""
    return sorted({re.split("[-_]", code.strip().lower())[0] for code in language.split(",")})


def _as_words(words: object) -> tuple[str, ...]:
    if isinstance(words, list | tuple | set | frozenset) and all(isinstance(word, str) for word in words):
        # A set's order varies from run to run, and would reach the snapshot.
        return tuple(words if isinstance(words, list | tuple) else sorted(words))
    raise ValueError("stop_words must be a list of strings (empty for none), or None for the language's own")
