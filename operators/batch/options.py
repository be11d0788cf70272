"""The algorithms' names, and the options that each takes. Importing this does not load numba."""

import math
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from topicwire.operators.options import LIMITS, ModelOptions

if TYPE_CHECKING:
    from topicwire.operators.batch.interface import Algorithm

# The kernels check nothing. Under a prior of zero, for one, a draw would land outside the tables.
FIT_LIMITS = {
    **{name: LIMITS[name] for name in ("num_topics", "seed", "half_life")},
    "sweeps": (1, 1_000_000),
    "article_sweeps": (1, 1000),
    "alpha": (1e-6, 1000),
    "word_prior": (1e-6, 1000),
    "revisits": (0, 100_000),
    "particles": (1, 4096),
    "min_effective_particles": (0, math.inf),
}


@dataclass(frozen=True)
class FitOptions:
    """docs/batch-algorithms.md says what each means. `threads` changes no result."""

    num_topics: int
    seed: int = 0
    threads: int = 1
    sweeps: int = 100
    article_sweeps: int = 5
    alpha: float = 0.1
    word_prior: float = 0.01
    revisits: int = 20
    particles: int = 64
    min_effective_particles: float = 10.0
    half_life: int = ModelOptions.half_life

    def __post_init__(self) -> None:
        for name, (lowest, highest) in FIT_LIMITS.items():
            if not lowest <= (value := getattr(self, name)) <= highest:
                raise ValueError(f"{name} must be from {lowest:,} to {highest:,}, not {value!r}")


class Entry(NamedTuple):
    """Where an algorithm is, which options it takes, and where its defaults differ from those of `FitOptions`."""

    module: str
    class_name: str
    takes: tuple[str, ...]
    defaults: dict[str, Any]  # A function takes the number of topics.

    def load(self) -> type[Algorithm]:
        kind: type[Algorithm] = getattr(import_module(f"{__package__}.{self.module}"), self.class_name)
        return kind

    def options(self, num_topics: int, seed: int = 0, threads: int = 1, **given: Any) -> FitOptions:
        """Given options that this algorithm does not take are left out."""
        taken = {name: value for name, value in given.items() if name in self.takes}
        defaults = {name: value(num_topics) if callable(value) else value for name, value in self.defaults.items()}
        return FitOptions(num_topics, seed, threads, **(defaults | taken))


_BATCH = "sweeps", "alpha", "word_prior"
DEFAULT = "refined"
ALGORITHMS = {
    "refined": Entry(
        "refined", "Refined", _BATCH, {"sweeps": lambda topics: min(6 * topics, 100), "word_prior": 0.025}
    ),
    "srem": Entry("tuned", "Srem", ("half_life",), {}),
    "srem-paper": Entry("rem", "PaperSrem", ("article_sweeps", "alpha", "word_prior"), {}),
    "irem": Entry("rem", "Irem", _BATCH, {"alpha": 1.5, "word_prior": 0.03}),
    "vb": Entry("vb", "Vb", _BATCH, {"alpha": 1.0, "word_prior": 0.2}),
    "cvb": Entry("cvb", "Cvb", _BATCH, {"word_prior": 0.1}),
    "cvb0": Entry("cvb", "Cvb0", _BATCH, {}),
    "gibbs": Entry("gibbs", "Gibbs", _BATCH, {"sweeps": 500}),
    "olda": Entry("gibbs", "OnlineGibbs", _BATCH, {"sweeps": 200, "revisits": 0}),
    "incremental-gibbs": Entry("gibbs", "OnlineGibbs", (*_BATCH, "revisits"), {"sweeps": 200}),
    "particle-filter": Entry(
        "particles", "ParticleFilter", (*_BATCH, "revisits", "particles", "min_effective_particles"), {"sweeps": 200}
    ),
}
