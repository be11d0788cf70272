"""Changes to a model that keep its topic ids, and the way from one model's ids to another's."""

import click

from topicwire.pipeline.editing.usage import ACTIONS
from topicwire.pipeline.flags import json_option, option, state_option, with_settings
from topicwire.pipeline.settings import ServiceLocation

_ACTION_LINES = "\n".join(f"{f'{name} {arguments}':<19}{meaning}" for name, (arguments, meaning) in ACTIONS.items())


@click.command(
    help=f"""Name, pin, hide or merge topics, block words, or resize the model.

\b
{_ACTION_LINES}

A plain state changes at once. A service's edit goes through Kafka, and needs no restart."""
)
@click.argument("action", metavar="ACTION", type=click.Choice(list(ACTIONS), case_sensitive=False))
@click.argument("arguments", metavar="[ARGUMENT]...", nargs=-1)
@state_option
@json_option
@with_settings(location=ServiceLocation)
def edit(action: str, arguments: tuple[str, ...], state: str, as_json: bool, location: ServiceLocation) -> None:
    from topicwire.pipeline.editing.command import edit_model
    from topicwire.pipeline.state import require_newest
    from topicwire.pipeline.store import Store
    from topicwire.pipeline.views import print_edits

    if action == "list":
        print_edits(require_newest(Store(state)).operator, as_json=as_json)
    else:
        edit_model(Store(state), location, action, arguments)


@click.command("map")
@click.argument("old", metavar="OLD_STATE")
@click.argument("new", metavar="NEW_STATE")
@json_option
@with_settings()
def map_topics(old: str, new: str, as_json: bool) -> None:
    """Give each topic id of one model its most similar id in another."""
    from topicwire.pipeline.state import require_newest
    from topicwire.pipeline.store import Store
    from topicwire.pipeline.views import print_map

    print_map(require_newest(Store(old)), require_newest(Store(new)), as_json=as_json)


@click.command()
@state_option
@option("keep", type=click.IntRange(1), default=1, show_default=True, help="How many of the newest snapshots stay.")
@with_settings()
def prune(state: str, keep: int) -> None:
    """Delete older snapshots, once the newest is verified. It completes a takedown."""
    from topicwire.pipeline.logs import log
    from topicwire.pipeline.state import require_newest
    from topicwire.pipeline.store import Store

    store = Store(state)
    log.info("The oldest snapshot is now %s.", store.prune(require_newest(store, or_older=False).name, keep))


COMMANDS: list[click.Command] = [edit, map_topics, prune]
