"""The options that define a model. Importing this does not load numba."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelOptions:
    """What a model is built with. Its snapshot carries these, so they are given once.

    `stop_words` replaces the list that `language` would choose; an empty tuple means none.
    """

    num_topics: int = 100
    seed: int = 0
    language: str = "en"
    stop_words: tuple[str, ...] | None = None
    max_words: int = 200_000
