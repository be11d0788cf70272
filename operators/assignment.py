"""What the operator gives back. Importing this does not load numba."""

from msgspec import Struct

MIN_WEIGHT = 0.05  # Lighter topics are listed only on request.


class TopicWeight(Struct, gc=False):
    """A topic, and its share of the evidence for what an article is about."""

    id: int
    weight: float
    label: str


class Story(Struct, gc=False):
    """An event, and how many articles it has had. It has no label until three that are no near copies have."""

    id: int
    label: str | None
    articles: int


class Assignment(Struct, gc=False):
    """One article's story, and the topics that it bears out, the best first. There may be none.

    `tokens` counts the article's words other than stop words, known or not. `fit` is the share of those read that
    are likelier under the article's topics than in the stream at large, by the model as it was before it learned the
    article, so a word never seen before lowers it. `articles` is the model's count once this article is learned.

    A `repeat` was labelled afresh but not learned, and does not count in `articles`. `unknown` is how many of the
    tokens the vocabulary lacked before this article. `perplexity` is that of its words under its topics, before it
    is learned; 0 if no word was usable.
    """

    topics: list[TopicWeight]
    tokens: int
    fit: float
    articles: int
    warming_up: bool
    repeat: bool = False
    unknown: int = 0
    perplexity: float = 0.0
    story: Story | None = None


class Topic(Struct, gc=False):
    """A topic's heaviest words, best first, and its share of the words learned."""

    id: int
    label: str
    words: list[str]
    share: float
    named: bool = False
    pinned: bool = False
    hidden: bool = False


class CatalogueEntry(Struct, frozen=True, gc=False):
    """What an id stands for. `born` and `retired` are article counts; `successor` took over a retired topic's words.

    An editor has chosen the label if it is `named`, kept the topic from retirement if it is `pinned`, and left it out
    of assignments if it is `hidden`.
    """

    id: int
    label: str
    words: list[str]
    share: float
    born: int
    retired: int | None = None
    successor: int | None = None
    named: bool = False
    pinned: bool = False
    hidden: bool = False
