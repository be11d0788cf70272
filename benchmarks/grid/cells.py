"""The grid. Each cell differs in a factor or two from the centre: 100 topics, plain wire stories, large batches."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.grid.inputs import Source
from benchmarks.grid.peers import PEERS, TOMOTOPY, VOWPAL_WABBIT
from benchmarks.grid.task import OURS

USUAL_TOPICS = 100
# In the headline cells the others are several times slower, except that scikit-learn's inference is about as fast.
FASTEST = VOWPAL_WABBIT, TOMOTOPY
SMALL, FULL = Source(2_000), Source(300_000)
QUIX, BARE_LOOP = "Quix Streams", "bare loop"
_JOB_NAMES = {"ids": "process from word ids"}


class Cell(NamedTuple):
    """`goal` is the number of the target that the cell answers to, and `times` what it asks over the fastest peer."""

    job: str
    source: Source
    peers: tuple[str, ...] = FASTEST
    topics: int = USUAL_TOPICS
    one_by_one: bool = False
    goal: int = 3
    times: float = 3

    @property
    def name(self) -> str:
        factors = [f"{self.topics:,} topics"] * (self.topics != USUAL_TOPICS) + ["one at a time"] * self.one_by_one
        return f"{_JOB_NAMES.get(self.job, self.job)}: {', '.join([str(self.source), *factors])}"

    @property
    def tools(self) -> tuple[str, ...]:
        return OURS, *self.peers


def grid(corpora: Sequence[str]) -> list[Cell]:
    """The first two corpora are the headline ones, and the first is the centre."""
    centre = Source(corpora[0])

    def form(name: str) -> Source:
        return centre._replace(form=name)

    cells = []
    for corpus in corpora[:2]:
        cells += [
            Cell("ids", Source(corpus), PEERS, goal=1, times=30),
            Cell("process", Source(corpus), PEERS),
            Cell("infer", Source(corpus), PEERS, goal=1, times=10),
            Cell("label", Source(corpus), goal=1, times=12),
            Cell("label", Source(corpus, "long stream"), goal=1, times=12),
        ]
    for job in ("process", "infer"):
        cells += [Cell(job, Source(corpus)) for corpus in corpora[2:]]
        cells += [Cell(job, source) for source in (*map(form, ("headlines", "long reads", "Cyrillic", "Han")), FULL)]
        cells += [Cell(job, centre, topics=topics) for topics in (10, 1000)]
    return [
        *cells,
        Cell("process", SMALL),
        Cell("process", form("headlines"), topics=10),
        # tomotopy cannot add an article to a model that it has trained.
        Cell("process", centre, (VOWPAL_WABBIT,), one_by_one=True),
        Cell("process", form("headlines"), (VOWPAL_WABBIT,), one_by_one=True),
        Cell("infer", centre, one_by_one=True),
        Cell("label", form("HTML")),
        Cell("label", form("long stream of HTML")),
        Cell("label", form("long stream of headlines")),
        *(Cell("fit", Source(corpus), (TOMOTOPY,), times=2) for corpus in corpora[:2]),
        Cell("fit", centre, (TOMOTOPY,), topics=10, times=2),
        *(Cell("run", Source(corpus, "long stream"), (QUIX, BARE_LOOP), goal=2, times=6) for corpus in corpora[:2]),
        Cell("run", form("long stream of headlines"), (QUIX, BARE_LOOP)),
        Cell("roles", form("long stream"), (), goal=0),
        Cell("latency", centre, (), goal=4),
        *(Cell("snapshot", source, (), goal=0) for source in (centre, FULL)),
        Cell("snapshot", FULL, (), topics=1000, goal=0),
        *(Cell("scaling", form(name), (), goal=5) for name in (centre.form, "ten times as long", "ten times as many")),
        Cell("scaling", centre, (), topics=10 * USUAL_TOPICS, goal=5),
    ]
