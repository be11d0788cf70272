import zlib

import msgpack
import pytest

from topicwire.operators.envelope import NewerFormatError, SnapshotError, seal, unseal

BODY = {"name": "é", "data": b"\x00\xff", "numbers": [1, 2.5]}


def test_it_is_plain_msgpack_and_comes_back_whole():
    data = seal("thing", 2, BODY)
    assert msgpack.unpackb(data) == ["thing", 2, BODY, zlib.crc32(data[:-5])]
    assert unseal("thing", 2, data) == unseal("thing", 3, data) == BODY


@pytest.mark.parametrize("length", [2**16 - 1, 2**16])
def test_long_strings_are_written_as_msgpack_would(length):
    body = {"inner": {"data": bytes(length), "empty": {}}, "after": 1}
    assert seal("thing", 1, body)[:-5] == msgpack.packb(["thing", 1, body, None])[:-1]


def test_any_cut_or_changed_byte_is_noticed():
    data = seal("thing", 1, BODY)
    for position in range(len(data)):
        for damaged in (data[:position], data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]):
            with pytest.raises(SnapshotError):
                unseal("thing", 1, damaged)


def test_another_kind_is_refused():
    with pytest.raises(SnapshotError, match="does not begin as a thing"):
        unseal("thing", 1, seal("other", 1, BODY))


def test_a_later_format_is_told_apart_from_damage():
    with pytest.raises(NewerFormatError, match="version 2"):
        unseal("thing", 1, seal("thing", 2, BODY))


def test_a_body_must_be_a_map():
    with pytest.raises(SnapshotError, match="no body"):
        unseal("thing", 1, seal("thing", 1, [1]))
