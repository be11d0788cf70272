"""The grid's inputs: the corpora, what is derived from them, and generated text."""

import html
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from string import ascii_letters
from typing import Any, NamedTuple

import msgspec
import numpy as np

from benchmarks.corpus import Corpus
from benchmarks.grid.task import Input
from benchmarks.invented_words import ONE_OFF_WORDS, spelled, zipf
from topicwire.operators.options import LIMITS, ModelOptions
from topicwire.operators.text.stop_words import stop_words_for
from topicwire.operators.text.tokenizer import Tokenizer

STREAM_BYTES = 200_000_000
GENERATED_ARTICLES, GENERATED_LENGTH, SUBJECTS = 20_000, 100, 60
STOP_WORDS = stop_words_for(ModelOptions.language)
_CYRILLIC = str.maketrans(ascii_letters, "абцдефгхийклмнопщрстувшжызАБЦДЕФГХИЙКЛМНОПЩРСТУВШЖЫЗ")
_FIRST_HAN, _HAN_IN_USE = 0x4E00, 3000
_HAN_PAIRS = r"(?=([\u4e00-\u9fff]{2}))"


class Source(NamedTuple):
    """A corpus's name, or the size of a generated vocabulary, and a key of `Inputs.forms`."""

    origin: str | int
    form: str = "wire stories"

    def __str__(self) -> str:
        return f"{self.origin} {self.form}" if isinstance(self.origin, str) else f"generated from {self.origin:,} words"

    @property
    def scored_as(self) -> "Source":
        """Markup, script and the stream's length change the tokenizer's work, and leave the subjects as they were."""
        form = self.form.removeprefix("long stream of ")
        return Source(self.origin, form) if form in ("headlines", "long reads") else Source(self.origin)


def stream(texts: Sequence[str], count: int) -> list[str]:
    """The articles, then each one's first half with another's second, since a repeated text would not be learned.

    Every other such article has a word that is never seen again, so the vocabulary goes on growing.
    """
    cuts = [text.find(" ", len(text) // 2) + 1 for text in texts]
    new_words = spelled(ONE_OFF_WORDS + np.arange(count)[:, None])
    longer = list(texts[:count])
    for number in range(len(texts), count):
        lap, first = divmod(number, len(texts))
        second = (first + lap) % len(texts)
        new_word = new_words[number] if number % 2 else ""
        longer.append(texts[first][: cuts[first]] + new_word + texts[second][cuts[second] :])
    return longer


def joined(texts: Sequence[str], parts: int) -> list[str]:
    return ["\n\n".join(texts[start : start + parts]) for start in range(0, len(texts), parts)]


def headline(text: str) -> str:
    """The title, or the first words where there is none."""
    return text.partition("\n")[0] or " ".join(text.split()[:8])


def as_html(text: str) -> str:
    title, _, body = html.escape(text).partition("\n")
    paragraphs = []
    for sentence in body.split(". "):
        first, _, rest = sentence.partition(" ")
        paragraphs.append(f'<p class="story-body"><a href="/tags/{len(rest)}" rel="tag">{first}</a> {rest}.</p>')
    extras = '<img src="/photo.jpg" alt="" width="640"><script>track("view", {depth: 1});</script>'
    return f'<div class="story"><h1>{title}</h1>{extras}{"".join(paragraphs)}</div>'


@cache
def _han_word(word: str) -> str:
    if word in STOP_WORDS:
        return ""
    return "".join(chr(_FIRST_HAN + part % _HAN_IN_USE) for part in divmod(zlib.crc32(word.encode()), _HAN_IN_USE))


def as_han(text: str) -> str:
    """Two characters for each word, without spaces."""
    return "。".join("".join(map(_han_word, sentence.split())) for sentence in text.lower().split("."))


def generated(vocabulary: int, articles: int) -> list[str]:
    """Words by Zipf's law. Half of an article's are in the order of rank that its subject has."""
    random, shape = np.random.default_rng(vocabulary), (articles, GENERATED_LENGTH)
    shifts = random.integers(SUBJECTS, size=(articles, 1)) * (vocabulary // SUBJECTS) * (random.random(shape) < 0.5)
    return spelled((zipf(random, vocabulary, shape) + shifts) % vocabulary)


class Inputs:
    """Writes each input into `folder` when it is first wanted. `scale` shrinks them all, for a quick look."""

    def __init__(self, corpora: Sequence[Corpus], scale: float, folder: Path) -> None:
        self._corpora = {corpus.name: corpus.texts[: int(len(corpus.texts) * scale)] for corpus in corpora}
        self._scale, self._folder = scale, folder
        self._written: dict[Source, Input] = {}
        self.forms: dict[str, Callable[[list[str]], Iterable[str]]] = {
            "wire stories": list,
            "headlines": lambda texts: map(headline, texts),
            "long reads": lambda texts: joined(texts, 10),
            "HTML": lambda texts: map(as_html, texts),
            "Cyrillic": lambda texts: (text.translate(_CYRILLIC) for text in texts),
            "Han": lambda texts: map(as_han, texts),
            "first article": lambda texts: texts[:1],
            "long stream": self._long_stream,
            "long stream of headlines": lambda texts: stream(list(map(headline, texts)), 20 * len(texts)),
            "long stream of HTML": lambda texts: map(as_html, stream(texts, 4 * len(texts))),
            "ten times as many": lambda texts: stream(texts, 10 * len(texts)),
            "ten times as long": lambda texts: joined(stream(texts, 10 * len(texts)), 10),
        }

    def __getitem__(self, source: Source) -> Input:
        if source not in self._written:
            origin, form = source
            plain = (
                self._corpora[origin]
                if isinstance(origin, str)
                else generated(origin, int(GENERATED_ARTICLES * self._scale))
            )
            stop_words = [word.translate(_CYRILLIC) for word in STOP_WORDS] if form == "Cyrillic" else STOP_WORDS
            traits: dict[str, Any] = {"word_pattern": _HAN_PAIRS} if form == "Han" else {"is_html": "HTML" in form}
            self._written[source] = self.write(list(self.forms[form](plain)), stop_words, **traits)
        return self._written[source]

    def write(self, texts: Sequence[str], stop_words: Sequence[str], **traits: Any) -> Input:
        name = f"input{len(list(self._folder.glob('*.jsonl')))}"
        path, stop_words_path = self._folder / f"{name}.jsonl", self._folder / f"{name}.stop"
        records = ({"id": f"{name}-{number}", "text": text} for number, text in enumerate(texts))
        path.write_bytes(msgspec.json.Encoder().encode_lines(records))
        stop_words_path.write_text("\n".join(stop_words), encoding="utf-8")
        tokenizer = Tokenizer(stop_words, LIMITS["max_words"][1])
        tokenizer.encode(texts, grow=True)
        return Input(str(path), len(texts), len(tokenizer), str(stop_words_path), **traits)

    def _long_stream(self, texts: list[str]) -> list[str]:
        return stream(texts, int(STREAM_BYTES * self._scale * len(texts) / sum(map(len, texts))))
