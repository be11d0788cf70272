"""Trying a set-up before running it."""

import click

COMMANDS: list[click.Command] = []
