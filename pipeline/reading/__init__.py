"""From messages and files to articles."""
