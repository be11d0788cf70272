"""The service goes on from what `fit` saved."""

import numpy as np
import pytest

from tests.service.checker import check_outcomes
from tests.service.rig import NUM_TOPICS
from topicwire.operators.algorithms.options import ALGORITHMS
from topicwire.pipeline.archive.fitting import fit_files
from topicwire.pipeline.archive.settings import FitSettings
from topicwire.pipeline.settings import FieldSettings, ModelSettings
from topicwire.pipeline.store import Store

ARCHIVED, STREAMED = 1200, 600


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_fitted_model_goes_on_learning_under_its_ids(algorithm, make_rig, tmp_path):
    rig, archive = make_rig(partitions=1), tmp_path / "archive.jsonl"
    archive.write_bytes(b"\n".join(rig.next_article().value for _ in range(ARCHIVED)))
    model, settings = ModelSettings(num_topics=NUM_TOPICS), FitSettings(algorithm=algorithm)
    fit_files([str(archive)], Store(rig.state), model, FieldSettings(), settings)
    fitted = rig.saved_state()
    rig.send_articles(STREAMED)
    rig.drain()

    check_outcomes(rig)
    final = rig.saved_state().operator
    before, after = fitted.operator.export(), final.export()
    assert {record["model"]["id"] for record in rig.records()} == {fitted.lineage}
    assert final.articles == ARCHIVED + STREAMED
    assert after.topic_ids.tolist() == before.topic_ids.tolist()
    distances = np.abs(before.topic_word[:, None] - after.topic_word[:, : len(before.words)]).sum(axis=2)
    assert distances.argmin(axis=1).tolist() == list(range(NUM_TOPICS))
    assert distances.min() > 0
