"""A short, seeded run of each fuzzing target, on random changes to its seeds."""

import importlib

import pytest


def mutated(seed, others, rng):
    data = bytearray(seed)
    for _ in range(rng.randint(1, 4)):
        at, donor = rng.randint(0, len(data)), rng.choice(others)
        start = rng.randint(0, len(donor))
        data[at : at + rng.choice((0, 1, 1, 8))] = rng.choice((b"", rng.randbytes(1), donor[start : start + 12]))
    return bytes(data)


@pytest.mark.parametrize(("name", "runs"), [("messages", 4000), ("tokenizer", 500), ("snapshots", 600)])
def test_changed_seeds_keep_the_targets_promise(name, runs, rng):
    target = importlib.import_module(f"tests.fuzz.{name}")
    for seed in target.SEEDS:
        target.run(seed)
    for _ in range(runs):
        target.run(mutated(rng.choice(target.SEEDS), target.SEEDS, rng))
