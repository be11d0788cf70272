"""`topicwire demo`: the real pipeline on an embedded broker."""
