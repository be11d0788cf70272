"""Settings as click options, each also read from a TOPICWIRE_* variable and a TOML file, in that order."""

import functools
from collections.abc import Callable
from dataclasses import MISSING, Field, fields
from pathlib import Path
from typing import Any

import click

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.settings import flag_name

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


def option(name: str, parameter: str | None = None, **arguments: Any) -> Decorator:
    declarations = (flag_name(name), parameter or name)
    return click.option(*declarations, envvar=f"TOPICWIRE_{name.upper()}", **arguments)


STATE_HELP = "Where snapshots are kept: a folder, or an s3://, gs:// or az:// URL."
state_option = option("state", required=True, metavar="URL", help=STATE_HELP)
json_option = option("json", "as_json", is_flag=True, help="Print JSON.")


def with_settings(**groups: type) -> Decorator:
    """Add an option for each field of each settings class, and hand the command one instance of each."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def assemble(**values: Any) -> None:
            for name, group in groups.items():
                values[name] = group(**{item.name: values.pop(item.name) for item in fields(group)})
            command(**values)

        decorated: Command = assemble
        for item in reversed([item for group in groups.values() for item in fields(group)]):
            decorated = _option_for(item)(decorated)
        return option(
            "config",
            type=click.Path(dir_okay=False, path_type=Path),
            is_eager=True,
            expose_value=False,
            callback=_load_config,
            help="A TOML file of options, such as: num-topics = 50",
        )(decorated)

    return decorate


def _option_for(item: Field[Any]) -> Decorator:
    presence = {"required": True} if item.default is MISSING else {"default": item.default}
    # Without a default of its own, --help would show what --config says, and that may hold a password.
    return option(item.name, **{"show_default": item.default is not None, **presence, **item.metadata})


def _load_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    import difflib
    import tomllib

    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"--config {path} cannot be read: {error}", "Give a TOML file in UTF-8.") from error
    root = context.find_root().command
    assert isinstance(root, click.Group)
    # One file serves every command, so a key is known if any of them takes it.
    known = {
        parameter.opts[0].removeprefix("--"): parameter.name or ""
        for command in root.commands.values()
        for parameter in command.params
        if isinstance(parameter, click.Option)
    }
    context.default_map = {}
    for key, value in table.items():
        spelling = key.lower().replace("_", "-")
        if spelling not in known:
            close = difflib.get_close_matches(spelling, known, 1)
            remedy = f"Did you mean {close[0]!r}?" if close else "Keys are option names, at the top level."
            raise UserError(f"{path} sets {key!r}, which is not an option", remedy)
        # As text, so that a value is checked exactly as it would be on the command line.
        context.default_map[known[spelling]] = ",".join(map(str, value)) if isinstance(value, list) else str(value)
