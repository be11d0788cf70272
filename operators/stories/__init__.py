"""Short-lived clusters, each about one event."""
