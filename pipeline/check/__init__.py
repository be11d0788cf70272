"""`topicwire check`: tries a set-up, and changes nothing."""
