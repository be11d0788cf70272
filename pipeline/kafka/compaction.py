"""Whether a Kafka topic keeps only the last message of each key."""


def is_compacted(config: dict[str, str]) -> bool:
    return "compact" in config.get("cleanup.policy", "")
