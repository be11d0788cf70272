"""topicwire beside its peers, through every interface."""
