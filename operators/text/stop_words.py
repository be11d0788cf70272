"""Stop words by language. Importing this does not load numba.

A list holds a language's function words, and its plainest verbs of saying. One that is often a noun stays off.
"""

from pathlib import Path

from topicwire.operators.options import language_codes

_LISTS = Path(__file__).with_name("stop_lists")


def stop_words_for(language: str) -> tuple[str, ...]:
    """The sorted stop words of all the ISO 639-1 codes in a list such as `en` or `pt_BR,EN`."""
    return tuple(sorted(set().union(*map(_stop_words_of, language_codes(language)))))


def _stop_words_of(code: str) -> set[str]:
    lists = {path.stem: path for path in _LISTS.glob("*.txt")}
    if code not in lists:
        raise ValueError(f"no stop words for language {code!r}; the available codes are {', '.join(sorted(lists))}")
    return set(lists[code].read_text(encoding="utf-8").split())
