"""Training and comparing models on an archive."""

import click

COMMANDS: list[click.Command] = []
