"""The settings of `fit` and `compare`. Importing this does not load numba."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import click

from topicwire.operators.batch.options import ALGORITHMS, DEFAULT, FIT_LIMITS, FitOptions
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.settings import ModelSettings, flag_name, setting

_EVERY_ALGORITHM = "all"


def _whole(name: str) -> click.IntRange:
    lowest, highest = FIT_LIMITS[name]
    return click.IntRange(int(lowest), int(highest))


def _tuning(description: str, default: object = "by algorithm", **click_arguments: Any) -> Any:
    """Unset until given, so that each algorithm's own default can stand."""
    return setting(description, None, show_default=str(default), **click_arguments)


@dataclass(frozen=True, kw_only=True)
class TuningSettings:
    sweeps: int | None = _tuning(
        "Sweeps over the archive; for the online samplers, over its first tenth.",
        type=_whole("sweeps"),
        metavar="COUNT",
    )
    alpha: float | None = _tuning(
        "The prior on an article's topics, or its start where it is refitted.",
        type=click.FloatRange(*FIT_LIMITS["alpha"]),
    )
    word_prior: float | None = _tuning(
        "The prior on a topic's words while it is fitted.", type=click.FloatRange(*FIT_LIMITS["word_prior"])
    )
    article_sweeps: int | None = _tuning(
        "Sweeps over each article in srem-paper.",
        FitOptions.article_sweeps,
        type=_whole("article_sweeps"),
        metavar="COUNT",
    )
    revisits: int | None = _tuning(
        "Earlier tokens to draw again: after each token in incremental-gibbs, or each resampling in particle-filter.",
        FitOptions.revisits,
        type=_whole("revisits"),
        metavar="COUNT",
    )
    particles: int | None = _tuning(
        "Particles in particle-filter.", FitOptions.particles, type=_whole("particles"), metavar="COUNT"
    )
    min_effective_particles: float | None = _tuning(
        "It resamples when their effective number falls below this.",
        f"{FitOptions.min_effective_particles:g}",
        type=click.FloatRange(0),
        metavar="COUNT",
    )

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            if math.isnan(value):
                raise UserError(f"{flag_name(name)} is not a number", "Give one.")

    def given(self) -> dict[str, Any]:
        """The options that were set, as `FitOptions` names them."""
        return {item.name: value for item in fields(TuningSettings) if (value := getattr(self, item.name)) is not None}


@dataclass(frozen=True, kw_only=True)
class FitSettings(TuningSettings):
    algorithm: str = setting("How to fit the topics.", DEFAULT, type=click.Choice(list(ALGORITHMS)))
    threads: int | None = _tuning(
        "Threads for the refined algorithm. They do not change its result.",
        "every core",
        type=click.IntRange(1, 1024),
        metavar="COUNT",
    )

    @property
    def thread_count(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.threads or cores or 1


class _Listing(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """Values separated by commas, each once."""

    name = "list"

    def __init__(self, item: Callable[..., Any]) -> None:
        self._item = item

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[Any, ...]:
        items = value.split(",") if isinstance(value, str) else value
        return tuple(dict.fromkeys(self._item(str(item).strip(), param, ctx) for item in items))


@dataclass(frozen=True, kw_only=True)
class ComparedModelSettings(ModelSettings):
    num_topics: tuple[int, ...] = setting(  # type: ignore[assignment]
        "The numbers of topics to try, separated by commas.",
        "20,100",
        type=_Listing(_whole("num_topics")),
        metavar="COUNTS",
    )


@dataclass(frozen=True, kw_only=True)
class CompareSettings(TuningSettings):
    algorithms: tuple[str, ...] = setting(
        f"The algorithms to try, separated by commas, or '{_EVERY_ALGORITHM}'.",
        f"srem,{DEFAULT},cvb0,gibbs",
        type=_Listing(click.Choice([*ALGORITHMS, _EVERY_ALGORITHM])),
        metavar="NAMES",
    )
    label_field: str | None = _tuning(
        "The field that holds an article's category, for NMI.", "labels, label or category", metavar="PATH"
    )

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(ALGORITHMS if _EVERY_ALGORITHM in self.algorithms else self.algorithms)
