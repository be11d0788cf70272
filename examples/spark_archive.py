"""Labels an archive of JSON Lines in PySpark with a frozen model, and writes Parquet."""

from collections.abc import Iterator

import click
import msgspec
import pyarrow as pa
from pyspark.sql import SparkSession, functions

from topicwire.operators import TopicOperator
from topicwire.pipeline.state import require_newest
from topicwire.pipeline.store import Store

TOPICS = pa.list_(pa.struct([("id", pa.int64()), ("weight", pa.float64()), ("label", pa.string())]))
STORY = pa.struct([("id", pa.int64()), ("label", pa.string()), ("articles", pa.int64())])
COLUMNS = (
    "id string, topics array<struct<id: long, weight: double, label: string>>, "
    "story struct<id: long, label: string, articles: long>, fit double"
)


@click.command(help=__doc__)
@click.argument("archive")
@click.argument("output")
@click.option("--state", required=True, help="A folder or URL of snapshots, which may be a running service's.")
def main(archive: str, output: str, state: str) -> None:
    # The driver reads the snapshot once, so that every task labels with the same model.
    saved = require_newest(Store(state))
    spark = SparkSession.builder.appName("topicwire").getOrCreate()
    model = spark.sparkContext.broadcast(saved.operator.to_bytes())

    def label(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        operator = TopicOperator.from_bytes(model.value)
        for batch in batches:
            # `infer` changes nothing, so neither the partitioning nor a retried task can change a result.
            assignments = operator.infer(batch["text"].to_pylist())
            topics = pa.array(msgspec.to_builtins([assignment.topics for assignment in assignments]), TOPICS)
            stories = pa.array(msgspec.to_builtins([assignment.story for assignment in assignments]), STORY)
            fits = pa.array([assignment.fit for assignment in assignments], pa.float64())
            yield pa.record_batch({"id": batch["id"], "topics": topics, "story": stories, "fit": fits})

    # By default, Spark would turn a bad line into a row of nulls.
    articles = spark.read.json(archive, schema="id string, title string, text string", mode="FAILFAST")
    # The first line is the headline, so an article without one begins with an empty line.
    texts = articles.fillna("", ["title"]).select("id", functions.concat_ws("\n", "title", "text").alias("text"))
    texts.mapInArrow(label, COLUMNS).withColumn("model", functions.lit(saved.lineage)).write.parquet(output)
    spark.stop()


if __name__ == "__main__":
    main()
