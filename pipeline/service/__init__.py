"""`topicwire run`: the loop, its roles, recovery and monitoring."""
