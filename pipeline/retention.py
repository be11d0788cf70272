"""Which snapshots to keep, so that a burst of them, as from a few edits, leaves older ones to roll back to."""

from collections.abc import Mapping

# The newest may prove damaged, and the one before it undoes the last edit.
_ALWAYS_KEPT = 2


def worth_keeping[Name](saved_at: Mapping[Name, float], keep: int, spacing_seconds: float) -> list[Name]:
    """At most `keep` names, given and returned oldest first. Those saved soon after an earlier one go first."""
    names, excess = list(saved_at), len(saved_at) - keep
    spaced: list[Name] = []
    for name in names[:-_ALWAYS_KEPT]:
        if excess > 0 and spaced and abs(saved_at[name] - saved_at[spaced[-1]]) < spacing_seconds:
            excess -= 1
        else:
            spaced.append(name)
    return [*spaced, *names[-_ALWAYS_KEPT:]][-keep:]
