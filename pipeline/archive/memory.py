"""Refuses a job that this machine's memory cannot hold."""

from typing import TYPE_CHECKING

from topicwire.operators.batch.options import ALGORITHMS, DEFAULT, FitOptions
from topicwire.operators.kernels.lanes import whole_lanes
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.memory import usable_memory

if TYPE_CHECKING:
    from topicwire.operators.batch.corpus import Size

_CORPUS_BYTES = 8  # At most, for each token.


def require_memory(name: str, size: Size, options: FitOptions, *, other_tables: int) -> None:
    """`size` may be that of the articles read so far. The caller needs `other_tables` of words by topics itself."""
    shared = _CORPUS_BYTES * size.tokens + 4 * other_tables * size.words * whole_lanes(options.num_topics)
    needed, usable = shared + ALGORITHMS[name].load().memory(size, options), usable_memory()
    if needed <= usable:
        return
    lighter = [
        other for other in (DEFAULT, "srem") if shared + ALGORITHMS[other].load().memory(size, options) < needed / 2
    ]
    fewer = "topics, articles, particles or revisits" if name == "particle-filter" else "topics or articles"
    raise UserError(
        f"{name} would need {needed / 1e9:,.1f} GB for {options.num_topics:,} topics and the first "
        f"{size.articles:,} articles, and this machine can spare {usable / 1e9:,.1f} GB",
        f"Use fewer {fewer}" + (f", or the algorithm {lighter[0]}, which needs far less." if lighter else "."),
    )
