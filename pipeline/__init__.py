"""Everything with a side effect: Kafka, files, snapshots, metrics, settings and the command line."""
