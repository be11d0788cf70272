import random

import numpy as np
import pytest

from tests.operators.planted import plant
from topicwire.operators import EditError, TopicOperator
from topicwire.operators.edits import Block, Hide, Merge, Name, Pin, Resize

PLANTED = plant(8, 2400, mixed=False, seed=2)  # Its subjects get the ids 0 to 7.
EARLY, LATE = PLANTED.texts[:1200], PLANTED.texts[1200:]


@pytest.fixture(scope="module")
def original():
    operator = TopicOperator(8)
    operator.process(EARLY)
    return operator


@pytest.fixture
def operator(original):
    return original.copy()


def entry(operator, topic):
    return next(entry for entry in operator.catalogue() if entry.id == topic)


def tops(assignments):
    return [assignment.topics[0].id if assignment.topics else None for assignment in assignments]


def test_a_name_is_the_label_until_it_is_undone(operator, original):
    operator.edit(Name(3, "  Oil &\n gas <b> "))
    labels = {topic.label for found in operator.process(LATE) for topic in found.topics if topic.id == 3}
    assert labels == {"Oil & gas <b>"} == {entry(operator, 3).label} == {operator.topics()[3].label}
    operator.edit(Name(3, None))
    unedited = original.copy()
    unedited.process(LATE)
    assert operator.catalogue() == unedited.catalogue()


def test_a_hidden_topic_leaves_assignments_and_goes_on_learning(operator, original):
    operator.edit(Hide(3))
    unedited = original.copy()
    expected = [[topic for topic in found.topics if topic.id != 3] for found in unedited.process(LATE)]
    assert [found.topics for found in operator.process(LATE)] == expected
    assert [] in expected
    assert {len(found.topics) for found in operator.infer(LATE, all_topics=True)} == {7}
    operator.edit(Hide(3, on=False))
    assert operator.infer(LATE) == unedited.infer(LATE)


def test_a_merge_gives_one_topic_the_articles_of_both(operator):
    before, shares = tops(operator.infer(LATE)), operator.shares()
    operator.edit(Merge(2, 5))
    assert (entry(operator, 2).retired, entry(operator, 2).successor, entry(operator, 5).retired) == (1200, 5, None)
    assert operator.shares()[5] == pytest.approx(shares[2] + shares[5])
    assert set(operator.shares()) == set(range(8)) - {2}
    assert tops(operator.infer(LATE)) == [5 if topic == 2 else topic for topic in before]
    assert 2 not in tops(operator.process(LATE))


def test_a_blocked_word_is_gone_and_stays_out(operator):
    word, other = (entry(operator, topic).words[0] for topic in (0, 1))
    operator.edit(Merge(1, 2), Name(3, f"The {word.upper()}'s trial"), Name(4, "Innocent"))
    operator.edit(Block(operator.digest(word.title())), Block(operator.digest(other)))
    for stage in (operator, TopicOperator.from_bytes(operator.to_bytes())):
        found = stage.process([*LATE, f"{word} {other}"])
        shown = repr((found, stage.topics(100), stage.catalogue(), stage.export().words)).lower()
        for blocked in (word, other):
            assert blocked not in shown
            assert blocked.encode() not in stage.to_bytes().lower()
        assert (found[-1].topics, found[-1].unknown) == ([], 2)
    assert [entry(operator, topic).named for topic in (3, 4)] == [False, True]
    assert entry(operator, 0).retired is None
    operator.edit(Block(operator.digest(word), on=False))
    operator.process([f"{word} {other} again"])
    assert (word in operator.export().words, other in operator.export().words) == (True, False)


@pytest.mark.parametrize(
    ("typed", "written"),
    [("Müller", "MU\u0308LLER"), ("οδός", "ΟΔΌΣ"), ("U.K.", "UK"), ("O'Brien", "O’Brien’s"), ("WHO", "the WHO said")],
)
def test_a_block_covers_every_spelling_that_the_tokenizer_joins(typed, written):
    operator = TopicOperator(2)
    operator.process([f"{written} today"])
    before = operator.vocabulary_size
    operator.edit(Block(operator.digest(typed)))
    operator.process([f"{written} today, today"])
    assert operator.vocabulary_size == before - 1
    assert {word for entry in operator.catalogue() for word in entry.words} <= set(operator.export().words)


@pytest.mark.parametrize(("word", "plural"), [("company", "companies"), ("Fox", "Foxes"), ("Bush", "Bushes")])
def test_a_block_covers_a_plural_in_es(word, plural):
    operator = TopicOperator(2)
    operator.edit(Block(operator.digest(word)), Block(operator.digest("jam")))
    operator.process([f"{plural} James"])
    assert operator.export().words == ["james"]


def test_digests_never_change():
    assert [TopicOperator(2).digest(word) for word in ("oil", "Telecommunications")] == [
        7483646498171407883,
        4970090422372452500,
    ]


def test_blocking_the_last_word_leaves_a_model_that_works():
    operator = TopicOperator(2)
    operator.process(["oil"])
    operator.edit(Block(operator.digest("oil")))
    operator = TopicOperator.from_bytes(operator.to_bytes())
    assert operator.vocabulary_size == 0
    assert operator.process(["gas"])[0].story.articles == 1


def test_growing_keeps_the_ids_and_uses_the_new_topics():
    planted = plant(16, 3000, mixed=False)
    operator = TopicOperator(8)
    operator.process(planted.texts[:1000])
    ids, before, small = set(operator.shares()), tops(operator.infer(planted.texts)), operator.copy()
    operator.edit(Resize(20))
    assert (operator.options.num_topics, operator.former_sizes) == (20, {8})
    assert ids == set(operator.shares())
    assert np.mean(np.equal(tops(operator.infer(planted.texts)), before)) > 0.95
    grown, stayed = (
        np.mean([found.perplexity for found in o.process(planted.texts[1000:])[-500:]]) for o in (operator, small)
    )
    assert grown < 0.9 * stayed


def test_shrinking_retires_the_least_active_and_spares_the_pinned(operator):
    before = tops(operator.infer(LATE))
    operator.process(text for text, topic in zip(LATE, before, strict=True) if topic < 4)
    operator.edit(Pin(7), Resize(5))
    assert set(operator.shares()) == {0, 1, 2, 3, 7}
    assert [(entry(operator, topic).retired > 1200, entry(operator, topic).successor) for topic in (4, 5, 6)] == [
        (True, None)
    ] * 3
    assert tops(operator.infer(LATE)) == [topic if topic in (0, 1, 2, 3, 7) else None for topic in before]


def test_shrinking_gives_a_topic_to_its_twin(operator):
    counts = operator._model.learner.used_rows()[0].copy()
    counts[:, 1] = counts[:, 0] / 100
    operator.replace_topics(counts, np.ones(8))
    operator.edit(Resize(7))
    assert [(entry.id, entry.successor) for entry in operator.catalogue() if entry.retired] == [(1, 0)]


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (Name(99, "Oil"), "no topic 99"),
        (Pin(-1), "no topic -1"),
        (Hide(1), "topic 1 retired at article 1,200, and 2 is its successor"),
        (Name(3, " \n"), "1 to 100 characters"),
        (Name(3, "x" * 101), "has 101"),
        (Name(3, "\x1b[2J"), "control character"),
        (Name(3, "\udc80"), "not valid Unicode"),
        (Name(3, "Secret plans"), "blocked word"),
        (Name(3, None), "has no name"),
        (Pin(3, on=False), "not pinned"),
        (Hide(3, on=False), "not hidden"),
        (Merge(3, 3), "into itself"),
        (Merge(3, 1), "retired"),
        (Merge(4, 3), "pinned"),
        (Block(1, on=False), "not blocked"),
        (Block("oil"), "by its hash"),
        (Resize(1), "from 2 to 10,000"),
        (Resize(10_001), "from 2 to 10,000"),
        (Resize(2), "3 topics are pinned"),
    ],
)
def test_an_impossible_edit_is_refused_with_those_beside_it(operator, edit, reason):
    operator.edit(Merge(1, 2), Pin(4), Pin(5), Pin(6), Block(operator.digest("secret")))
    before = operator.to_bytes()
    with pytest.raises(EditError, match=reason):
        operator.edit(Name(0, "Fine"), edit)
    assert operator.to_bytes() == before


@pytest.mark.parametrize(
    ("word", "reason"), [("the", "stop word"), ("1987", "number"), ("Jean-Luc", "apart: jean luc")]
)
def test_only_one_word_has_a_digest(operator, word, reason):
    with pytest.raises(EditError, match=reason):
        operator.digest(word)


def test_an_older_model_takes_over_the_editors_work(operator):
    operator.edit(Name(0, "Old"), Pin(1), Hide(2), Name(6, "Secret"), Block(operator.digest("lifted")))
    later = operator.copy()
    later.edit(Name(0, None), Pin(1, on=False), Hide(3), Name(4, "Lift"), Merge(5, 7), Resize(10))
    later.edit(Block(later.digest("lifted"), on=False), Block(later.digest("secret")), Name(7, "Lifted"))
    operator.take_over_from(later)
    assert (operator.blocked, operator.former_sizes) == (later.blocked, {10})
    assert {topic.id: topic.label for topic in operator.topics() if topic.named} == {4: "Lift", 7: "Lifted"}
    assert [(topic.id, topic.pinned) for topic in operator.topics() if topic.pinned or topic.hidden] == [
        (2, False),
        (3, False),
    ]
    assert entry(operator, 5).retired is None


def test_a_refit_is_matched_subject_by_subject(original):
    refit = TopicOperator(8, seed=1)
    refit.process(PLANTED.texts[::-1])
    matches = original.match(refit)
    pairs = set(zip(tops(original.infer(LATE)), tops(refit.infer(LATE)), strict=True))
    assert {(match.old, match.new) for match in matches} <= pairs
    assert min(match.similarity for match in matches) > 0.6
    assert [(match.new, match.similarity) for match in original.match(original)] == [(topic, 1) for topic in range(8)]
    assert {(match.new, match.similarity) for match in original.match(TopicOperator(2))} == {(None, 0)}


@pytest.mark.parametrize("seed", range(8))
def test_random_edits_survive_any_batching_and_restoring(seed):
    rng, texts = random.Random(seed), iter(PLANTED.texts)
    whole, pieces = TopicOperator(6, max_words=200), TopicOperator(6, max_words=200)
    assert whole.process(EARLY[-100:]) == pieces.process(EARLY[-100:])
    issued = {}
    for _ in range(30):
        first, second = rng.choices(sorted(whole.shares()), k=2)
        word, on = whole.digest(rng.choice(PLANTED.words[::40])), rng.random() < 0.7
        edit = rng.choice(
            [
                Name(first, "A name"),
                Pin(first, on),
                Hide(first, on),
                Merge(first, second),
                Block(word, on),
                Resize(rng.randint(2, 20)),
            ]
        )
        batch, split = [next(texts) for _ in range(rng.choice([0, 1, 75]))], rng.randrange(75)
        try:
            whole.edit(edit)
        except EditError:
            continue
        pieces.edit(edit)
        found = pieces.process(batch[:split])
        pieces = TopicOperator.from_bytes(pieces.to_bytes())
        assert found + pieces.process(batch[split:]) == whole.process(batch)
        assert pieces.to_bytes() == whole.to_bytes()
        assert all(issued.setdefault(entry.id, entry.born) == entry.born for entry in whole.catalogue())
        assert np.isfinite(whole.export().topic_word).all()
