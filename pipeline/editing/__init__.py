"""`topicwire edit` and `topicwire map`."""
