"""The ceiling for Kafka to Kafka: transactions that answer each message with a record's worth of bytes, unread."""

import sys

from confluent_kafka import Consumer, Producer

BATCH, RECORD_BYTES = 10_000, 400


def main() -> None:
    brokers, input_topic, output_topic, group = sys.argv[2:]
    common = {"bootstrap.servers": brokers}
    # By default it would sleep for a second whenever its queue is full.
    reading = {"auto.offset.reset": "earliest", "enable.auto.commit": False, "fetch.queue.backoff.ms": 10}
    consumer = Consumer({**common, **reading, "group.id": group})
    producer = Producer({**common, "transactional.id": group, "compression.type": "lz4"})
    consumer.subscribe([input_topic])
    producer.init_transactions()
    while True:
        if messages := consumer.consume(BATCH, 0.1):
            producer.begin_transaction()
            for message in messages:
                producer.produce(output_topic, (message.value() or b"")[:RECORD_BYTES], message.key())
            positions = consumer.position(consumer.assignment())
            producer.send_offsets_to_transaction(positions, consumer.consumer_group_metadata())
            producer.commit_transaction()


if __name__ == "__main__":
    main()
