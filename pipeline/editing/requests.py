"""What the edits topic holds: one record for each `topicwire edit`, which the leader applies whole or refuses."""

import msgspec

from topicwire.operators.edits import Edit, EditError


class EditRequest(msgspec.Struct, frozen=True):
    """Topic ids mean something only within a `lineage`."""

    lineage: str
    edits: list[Edit]


def encode_request(request: EditRequest) -> bytes:
    return msgspec.json.encode(request)


def decode_request(value: bytes, lineage: str) -> list[Edit]:
    """Raises `EditError` unless it is a request to the model of this lineage."""
    try:
        request = msgspec.json.decode(value, type=EditRequest)
    except msgspec.DecodeError, UnicodeError, RecursionError:
        raise EditError("the record is no edit that this release knows") from None
    if request.lineage != lineage:
        raise EditError(f"it was meant for another model than {lineage}")
    return request.edits
