"""`topicwire backfill`: an archive's labels on the output topic, and a seamless start on the live feed."""
