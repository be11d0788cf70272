"""Articles a second on one core, beside Vowpal Wabbit's LDA. Needs the `bench` extra.

Times are the process's CPU time, best of a few runs, each from an empty model. Vowpal Wabbit gets the same words, its
fastest minibatch size and no more hash bits than they need, and its start-up is not counted.
"""

import argparse
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from vowpalwabbit import Workspace

from benchmarks.corpus import Corpus, default_tokenizer, each_bag, read_corpus
from topicwire.operators import ModelOptions, TopicOperator
from topicwire.operators.compilation import compile_kernels
from topicwire.operators.model import Model
from topicwire.operators.stop_words import stop_words_for
from topicwire.operators.topic_operator import MIN_WEIGHT

MINIBATCH_SIZES = (16, 64, 256, 1024)
WORD = re.compile(r"[^\W\d_]{2,}")


def best_seconds(job: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def run_vowpal_wabbit(*arguments: object) -> None:
    Workspace(arg_list=["--quiet", *map(str, arguments)]).finish()


def time_vowpal_wabbit(corpus: Corpus, num_topics: int, runs: int, folder: Path) -> tuple[float, float]:
    """Seconds to learn from word ids in its binary cache, and to go from text to a file of topic weights."""
    tokenizer = default_tokenizer()
    bags = each_bag(tokenizer.encode(corpus.texts, grow=True))
    ids, cache, words, nothing = (folder / name for name in ("ids", "cache", "words", "nothing"))
    ids.write_text("".join(as_example(dict(zip(*bag, strict=True))) for bag in bags))
    nothing.touch()
    run = partial(run_vowpal_wabbit, "--lda", num_topics, "--lda_D", len(bags), "-b", len(tokenizer).bit_length())
    run("-d", ids, "--cache_file", cache)

    def from_ids(minibatch: int) -> None:
        run("--minibatch", minibatch, "-d", ids, "--cache_file", cache)

    minibatch = min(MINIBATCH_SIZES, key=lambda size: best_seconds(partial(from_ids, size), 1))
    stop_words = set(stop_words_for(ModelOptions.language))

    def from_text() -> None:
        with words.open("w", encoding="utf-8") as file:
            for text in corpus.texts:
                file.write(as_example(Counter(word for word in WORD.findall(text.lower()) if word not in stop_words)))
        run("--minibatch", minibatch, "-d", words, "-p", folder / "weights")

    start_up = best_seconds(partial(run, "--minibatch", minibatch, "-d", nothing), runs)
    return best_seconds(partial(from_ids, minibatch), runs) - start_up, best_seconds(from_text, runs) - start_up


def as_example(counts: dict[str, int]) -> str:
    return "| " + " ".join(f"{word}:{count}" for word, count in counts.items()) + "\n"


def measure(corpus: Corpus, num_topics: int, runs: int) -> dict[str, str]:
    texts = corpus.texts
    bags = default_tokenizer().encode(texts, grow=True)
    trained = TopicOperator(num_topics)
    trained.process(texts)

    def learn_ids() -> None:
        model, rest = Model(ModelOptions(num_topics)), bags
        while len(rest.unknown):
            rest = rest.after(len(model.run(rest, learn_until=sys.maxsize, min_weight=MIN_WEIGHT).tokens))
            model.take_first_used()
            model.give_birth()

    def one_by_one() -> None:
        operator = TopicOperator(num_topics)
        for text in texts:
            operator.process([text])

    ids = best_seconds(learn_ids, runs)
    text = best_seconds(lambda: TopicOperator(num_topics).process(texts), runs)
    with tempfile.TemporaryDirectory() as folder:
        peer_ids, peer_text = time_vowpal_wabbit(corpus, num_topics, runs, Path(folder))

    def rate(seconds: float) -> str:
        return f"{float(f'{len(texts) / seconds:.3g}'):,.0f}"

    return {
        "From word ids: topicwire": rate(ids),
        "From word ids: Vowpal Wabbit": rate(peer_ids),
        "From word ids: ratio": f"{peer_ids / ids:.1f}",
        "Text to labels: `process`": rate(text),
        "Text to labels: Vowpal Wabbit": rate(peer_text),
        "Text to labels: ratio": f"{peer_text / text:.1f}",
        "`infer`": rate(best_seconds(lambda: trained.infer(texts), runs)),
        "`process`, one article a call": rate(best_seconds(one_by_one, runs)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, metavar="CORPUS")
    parser.add_argument("--num-topics", type=int, default=ModelOptions.num_topics)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    compile_kernels()
    corpora = [read_corpus(path) for path in arguments.corpora]
    columns = [measure(corpus, arguments.num_topics, arguments.runs) for corpus in corpora]
    print("| Articles a second |", " | ".join(corpus.name for corpus in corpora), "|")
    print("| --- |" + " ---: |" * len(corpora))
    for row in columns[0]:
        print(f"| {row} |", " | ".join(column[row] for column in columns), "|")


if __name__ == "__main__":
    main()
