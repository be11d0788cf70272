"""The page that shows the topics to people."""
