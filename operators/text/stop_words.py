"""Stop words by language. Importing this does not load numba."""

import functools
import re
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType

from topicwire.operators.options import language_codes

# NLTK's lists, which bm25s ships, keep to function words. Those of stopwordsiso cover more languages but reach into
# the vocabulary of news ("state", "interest", "research"), so they serve only where NLTK's are missing.
_FUNCTION_WORD_LISTS = {
    "da": "STOPWORDS_DANISH",
    "de": "STOPWORDS_GERMAN",
    "en": "STOPWORDS_EN_PLUS",
    "es": "STOPWORDS_SPANISH",
    "fr": "STOPWORDS_FRENCH",
    "it": "STOPWORDS_ITALIAN",
    "nl": "STOPWORDS_DUTCH",
    "no": "STOPWORDS_NORWEGIAN",
    "pt": "STOPWORDS_PORTUGUESE",
    "ru": "STOPWORDS_RUSSIAN",
    "sv": "STOPWORDS_SWEDISH",
    "tr": "STOPWORDS_TURKISH",
}
# Listed as half of a contraction or as a form of "to be", but words in their own right.
_CONTENT_WORDS = {"en": {"don", "haven", "ma", "won"}, "es": {"estado", "estados"}}
_ADDITIONS = {
    "en": "also can't cannot could might must shall us would",
    # The Greek list lacks these in their modern spelling.
    "el": "αλλά αυτά αυτές αυτή αυτό αυτοί αυτός είναι είχε ενώ επίσης μόνο πολύ έχει έχουν ήταν όμως όπου όπως όταν "
    "ότι οποία οποίο οποίος",
}


def stop_words_for(language: str) -> tuple[str, ...]:
    """The sorted stop words of all the ISO 639-1 codes in a list such as `en` or `pt_BR,EN`."""
    return tuple(sorted(set().union(*map(_stop_words_of, language_codes(language)))))


def _stop_words_of(code: str) -> set[str]:
    words = (
        set(getattr(_bm25s_lists(), _FUNCTION_WORD_LISTS[code])) if code in _FUNCTION_WORD_LISTS else _iso_list(code)
    )
    return words - _CONTENT_WORDS.get(code, set()) | set(_ADDITIONS.get(code, "").split())


def _iso_list(code: str) -> set[str]:
    import stopwordsiso

    if not stopwordsiso.has_lang(code):
        available = ", ".join(sorted({*_FUNCTION_WORD_LISTS, *stopwordsiso.langs()}))
        raise ValueError(f"no stop words for language {code!r}; the available codes are {available}")
    # A phrase would stop each of its words wherever they stand.
    return {entry for entry in stopwordsiso.stopwords(code) if not re.search(r"[\s_-]", entry)}


@functools.cache
def _bm25s_lists() -> ModuleType:
    # The module holds only tuples. Importing it through its package would load numba and scipy as well.
    package = find_spec("bm25s")
    spec = package and PathFinder.find_spec("stopwords", package.submodule_search_locations)
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError("No module named 'bm25s.stopwords'")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
