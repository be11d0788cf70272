"""Sends an archived article's record to the partition where its later revisions and tombstone will go."""

import zlib
from collections.abc import Callable
from contextlib import closing

from topicwire.pipeline.kafka.cluster import Cluster
from topicwire.pipeline.kafka.polling import partition_of
from topicwire.pipeline.kafka.range_reader import RangeReader
from topicwire.pipeline.kafka.writer import ANY_PARTITION

_SAMPLED_OFFSETS = 100


def partitioner_for(cluster: Cluster) -> Callable[[bytes], int]:
    """Live records keep the input's partition, which librdkafka picks by CRC-32. Java and our writer use murmur2."""
    names, shape = cluster.settings, cluster.input_shape()
    output = cluster.describe(names.output_topic)

    def by_crc(key: bytes) -> int:
        return zlib.crc32(key) % shape.partitions

    ends = cluster.end_offsets(names.input_topic, range(shape.partitions), committed=True)
    with closing(RangeReader(cluster, names.input_topic)) as reader:
        newest = reader.read(shape.id, [(p, max(0, end - _SAMPLED_OFFSETS), end) for p, end in ends.items()])
    placed = [by_crc(key) == partition_of(message) for message in newest if (key := message.key())]
    is_aligned = output is not None and output.partitions == shape.partitions
    return by_crc if is_aligned and placed and all(placed) else lambda _: ANY_PARTITION
