"""One contender's turn at a job that runs inside one process. It prints its figures as JSON."""

import json
from collections.abc import Callable, Sequence, Sized
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.grid.contenders import Contender, PeerContender
from benchmarks.grid.task import OURS, Task
from benchmarks.grid.timing import CLOCKS, best, seconds

FIRST_PREFIX, CHECKPOINTS = 512, 12


def new_contender(task: Task) -> Contender:
    if task.tool != OURS:
        return PeerContender(task)
    from benchmarks.grid.ours import Ours

    return Ours(task)


def label_all(label: Callable[[Sequence[str]], Sized], texts: Sequence[str], one_by_one: bool) -> None:
    labelled = sum([len(label([text])) for text in texts]) if one_by_one else len(label(texts))
    if labelled != len(texts):
        raise RuntimeError(f"it labelled {labelled} of {len(texts)} articles")


def time_once(task: Task, texts: Sequence[str], seen: Sequence[str]) -> float:
    contender = new_contender(task)
    if task.job == "ids":
        job = contender.ready_to_learn_ids(texts)
    elif task.job == "process":
        job = partial(label_all, contender.process, texts, task.one_by_one)
    else:
        contender.process(seen[: len(texts)])
        contender.freeze()
        job = partial(label_all, contender.infer, texts, task.one_by_one)
    return seconds(job, task.clock) - seconds(contender.start_up, task.clock)


def speed(task: Task) -> dict[str, float]:
    """On all the articles, or on as many as take `patience` seconds if all would take twice that."""
    texts = task.input.texts()
    # `infer` labels every other article, with a model of the rest.
    seen, texts = (texts[::2], texts[1::2]) if task.job == "infer" else ([], texts)
    count = len(texts)
    if task.tool != OURS:
        probe = texts[:FIRST_PREFIX]
        rate = len(probe) / max(time_once(task, probe, seen), 1e-6)
        affordable = max(len(probe), int(rate * task.patience))
        count = count if affordable > count / 2 else affordable
    taken = best(partial(time_once, task, texts[:count], seen), task.patience / 4)
    return {"rate": count / taken, "articles": count, "share": count / len(texts)}


def snapshot(task: Task) -> dict[str, float]:
    """Only the copy holds the service's loop up."""
    from benchmarks.grid.ours import Ours

    operator = Ours(task).operator
    operator.process(task.input.texts())
    data = operator.to_bytes()
    steps: dict[str, Callable[[], object]] = {
        "copy": operator.copy,
        "encode": operator.to_bytes,
        "restore": partial(operator.from_bytes, data),
    }
    times = {
        f"{name}_ms": 1000 * best(partial(seconds, step, task.clock), task.patience / 4) for name, step in steps.items()
    }
    return {"words": operator.vocabulary_size, "snapshot_mb": len(data) / 1e6, **times}


def learn_topics(task: Task) -> dict[str, float]:
    contender, texts = new_contender(task), task.input.texts()
    taken = seconds(lambda: contender.learn(texts), task.clock)
    return {_save_topics(contender, Path(task.folder, "topics.npz")): taken}


def fit(task: Task) -> dict[str, float]:
    """A batch peer sweeps on until `patience` is up. The result has the files of topics on the way, and their times."""
    contender, start = PeerContender(task), CLOCKS[task.clock]()
    sweep = contender.ready_to_learn_ids(task.input.texts())
    taken, due = CLOCKS[task.clock]() - start, task.patience / CHECKPOINTS
    checkpoints: dict[str, float] = {}
    while not checkpoints or max(checkpoints.values()) < task.patience:
        taken += seconds(sweep, task.clock)
        if taken >= due:
            checkpoints[_save_topics(contender, Path(task.folder, f"topics{len(checkpoints)}.npz"))] = taken
            due += task.patience / CHECKPOINTS
    return checkpoints


def _save_topics(contender: Contender, path: Path) -> str:
    words, topic_word = contender.topics()
    np.savez(path, words=words, topic_word=topic_word.astype(np.float32))
    return path.name


if __name__ == "__main__":
    given = Task.given()
    print(json.dumps({"snapshot": snapshot, "topics": learn_topics, "fit": fit}.get(given.job, speed)(given)))
