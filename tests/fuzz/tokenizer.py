"""Any text gives the words that the plain reference gives, and an operator with little room survives it."""

from tests.operators.test_tokenizer_rules import JOINT_PIECES, PIECES, assert_matches_reference
from topicwire.operators import TopicOperator
from topicwire.operators.text.folding import _attaches

_PIECES = [*PIECES, *JOINT_PIECES, "IT", "WHO", "U.S.", " ", "\n", "x" * 63, "é" * 64, "\u0301" * 29]
SEEDS = [
    b"\0The U.K.'s oil\x1eOPEC SAYS IT WILL cut www.example.com/a jo@example.com",
    "\1Straße ﬁrm ΟΔΟΣ\x1e中国经济 ガスの価格 हिन्दी كَتَبَ ﷺ".encode(),
    "\1AT&T's F-35 3M EE. UU. Türkiye'nin Kund:innen col·lecció צה״ל".encode(),
    b"\2" + bytes(range(256)),
    b"\3" + "l'économie ＯＩＬ\x1e5G".encode("utf-16-le"),
    b"\x1c" + b"one two three four five six seven eight nine ten\x1e" * 3,
]


def run(data):
    mode, body = data[0] if data else 0, data[1:]
    if mode % 4 == 2:
        whole = "".join("\x1e" if byte == 0x1E else _PIECES[byte % len(_PIECES)] for byte in body)
    elif mode % 4 == 3:
        whole = body[: len(body) // 2 * 2].decode("utf-16-le", "surrogatepass")
    else:
        whole = body.decode(errors="surrogateescape")
    texts = whole.split("\x1e")
    # The reference leaves out the cut after 30 marks.
    is_cut = b"\1" * 30 in bytes(map(_attaches, whole))
    if not is_cut:
        assert_matches_reference([(texts[::2], True), (texts, False)], ["it", "who", "the"], 3 if mode & 4 else 10**6)
    if is_cut or mode & 8:
        split = str.split if mode & 16 else None
        operator = TopicOperator(2, stop_words=["the"], max_words=16, tokenizer=split)
        assert len(operator.process(texts, ids=texts[::-1])) == len(texts)
        saved = operator.to_bytes()
        assert TopicOperator.from_bytes(saved, tokenizer=split).to_bytes() == saved
