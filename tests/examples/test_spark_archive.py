import json
import subprocess
import sys

import numpy as np
import pytest

from tests.command import topicwire
from tests.examples.running import example, finish, packages_apart
from topicwire.pipeline.demo.sample import generate_articles

READ_PARQUET = "import json, sys, pyarrow.parquet as p; print(json.dumps(p.read_table(sys.argv[1]).to_pylist()))"


@pytest.mark.long
def test_it_labels_as_the_frozen_command_does(tmp_path):
    packages = packages_apart("pyspark", "pyspark[sql]>=4,<5", f"numpy=={np.__version__}")
    articles = [*generate_articles(3000), {"id": "untitled", "text": "crude oil"}, {"id": "wordless", "text": "the"}]
    archive, state, output = tmp_path / "archive", tmp_path / "state", tmp_path / "labels"
    archive.mkdir()
    files = [archive / f"{part}.jsonl" for part in range(3)]
    for part, path in enumerate(files):
        path.write_text("".join(json.dumps(article) + "\n" for article in articles[part::3]))
    topicwire("label", files[0], "--state", state, "--num-topics", 8)

    local = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_SUBMIT_ARGS": "--master local[2] --conf spark.ui.enabled=false pyspark-shell",
    }
    arguments = [archive, output, "--state", state]
    finish(example("spark_archive.py", *arguments, log_path=tmp_path / "log", packages=packages, **local))

    rows = json.loads(subprocess.check_output([sys.executable, "-c", READ_PARQUET, output], cwd=packages))
    records = map(json.loads, topicwire("label", *files, "--state", state, "--frozen").stdout.splitlines())
    assert len(rows) == len(articles)
    assert {row["id"]: (row["topics"], row["story"], row["fit"], row["model"]) for row in rows} == {
        record["id"]: (record["topics"], record["story"], record["fit"], record["model"]["id"]) for record in records
    }
