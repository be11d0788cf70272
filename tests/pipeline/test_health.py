from types import SimpleNamespace

import pytest

from topicwire.pipeline.metrics import REGISTRY
from topicwire.pipeline.service.health import MAX_SHARE_SERIES, ModelGauges


def test_a_collapse_shows_and_the_series_stay_bounded():
    def show(shares):
        gauges.show(SimpleNamespace(shares=lambda: shares))
        (series,) = (family.samples for family in REGISTRY.collect() if family.name == "topicwire_topic_share")
        live, effective = (REGISTRY.get_sample_value(f"topicwire_{name}_topics") for name in ("live", "effective"))
        return live, effective, {int(sample.labels["topic"]) for sample in series}

    gauges = ModelGauges()
    live, effective, shown = show(dict.fromkeys(range(1000), 0.001))
    assert (live, effective, len(shown)) == (1000, pytest.approx(1000), MAX_SHARE_SERIES)
    assert show({2000: 1.0, 2001: 0.0}) == (1, 1, {2000, 2001})
