"""Changes to a model that keep its topic ids."""

import click

COMMANDS: list[click.Command] = []
