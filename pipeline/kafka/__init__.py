"""Kafka clients, each wrapped around one job."""
