"""What was measured in a cell, and whether it meets its target."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from benchmarks.grid.bench import Figures
from benchmarks.grid.cells import BARE_LOOP, FASTEST, USUAL_TOPICS, Cell
from benchmarks.grid.task import OURS

SHARE_OF_CEILING = 0.7
SERVICE_LIMITS = {"p99_ms": 250, "idle_percent": 2, "restart_s": 5}
# Ten times the work may take ten times as long, and a fifth more for noise. Only topics need memory in proportion.
TIME_GROWTH, MEMORY_GROWTH, MEMORY_GROWTH_WITH_TOPICS = 12, 2, 10
GOALS = {
    1: "30 times the fastest peer from word ids, 12 times from a file to labels, 10 times for `infer`",
    2: "Kafka to Kafka at 6 times the peer application, or 70% of the bare loop",
    3: "3 times the fastest peer everywhere, and for `fit` 2 times at equal perplexity",
    4: "99% readable within 250 ms, under 2% of a core when idle, labelling within 5 s of a restart",
    5: "Time and memory grow no faster than the job needs",
}


@dataclass
class Result:
    cell: Cell
    figures: dict[str, Figures] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def times(self, tool: str) -> float | None:
        """Our rate over this tool's."""
        return self.figures[OURS]["rate"] / self.figures[tool]["rate"] if {OURS, tool} <= set(self.figures) else None

    @property
    def lead(self) -> float | None:
        """Over the fastest peer."""
        return min(filter(None, (self.times(tool) for tool in self.cell.peers if tool != BARE_LOOP)), default=None)


@dataclass
class Check:
    """`is_met` is None where a figure is lacking."""

    subject: str
    is_met: bool | None


def checks(goal: int, results: Sequence[Result]) -> list[Check]:
    """`results` has every cell of the grid, measured or not."""
    if goal == 3:
        # The cells with higher targets are on the grid too.
        return [_speed(each, min(each.cell.times, 3)) for each in results if each.cell.peers]
    own = [result for result in results if result.cell.goal == goal]
    special: dict[int, Callable[[list[Result]], Iterator[Check]]] = {4: _service, 5: _growth}
    return list(special[goal](own)) if goal in special else [_speed(each, each.cell.times) for each in own]


def verdict(found: Sequence[Check]) -> str:
    outcomes = {check.is_met for check in found}
    return "missed" if False in outcomes else "met" if outcomes == {True} else "not fully measured"


def _speed(result: Result, times: float) -> Check:
    if result.lead is None:
        return Check(result.cell.name, None)
    subject, is_met = f"{result.cell.name}: {result.lead:.1f} times", result.lead >= times
    if result.cell.goal == 2 and times == result.cell.times and (share := result.times(BARE_LOOP)):
        subject, is_met = f"{subject}, and {share:.0%} of the bare loop", is_met or share >= SHARE_OF_CEILING
    # A slow peer may be missing, as BigARTM is where it does not install, but not one that could be the fastest.
    missing = set(result.cell.peers) - set(result.figures)
    return Check(subject, None if is_met and missing & set(FASTEST) else is_met)


def _service(results: list[Result]) -> Iterator[Check]:
    for result in results:
        if not (figures := result.figures.get(OURS)):
            yield Check(result.cell.name, None)
            continue
        for name, limit in SERVICE_LIMITS.items():
            yield Check(f"{name} is {figures[name]:.3g}", figures[name] < limit)
        if not figures["snapshots"]:
            yield Check("no snapshot fell inside the run", None)


def _growth(results: list[Result]) -> Iterator[Check]:
    usual, *larger = results
    for result in larger:
        if OURS not in usual.figures or OURS not in result.figures or usual.figures[OURS]["further_s"] <= 0:
            yield Check(result.cell.name, None)
            continue
        time, memory = (result.figures[OURS][name] / usual.figures[OURS][name] for name in ("further_s", "peak_mb"))
        memory_limit = MEMORY_GROWTH if result.cell.topics == USUAL_TOPICS else MEMORY_GROWTH_WITH_TOPICS
        subject = f"{result.cell.name}: {time:.1f} times the time, and {memory:.1f} times the memory"
        yield Check(subject, time <= TIME_GROWTH and memory <= memory_limit)
