"""Runs one target under atheris, with numba's bounds checks on.

python -m tests.fuzz {messages,tokenizer,snapshots} FOLDER [libFuzzer options, such as -max_total_time=600]

FOLDER keeps the corpus, the kernels and any input that fails.
"""

import importlib
import os
import re
import sys
from pathlib import Path

import atheris

OPERATORS = Path(__file__).parents[2] / "operators"

name, folder, *options = sys.argv[1:]
corpus = Path(folder, name)
corpus.mkdir(parents=True, exist_ok=True)
# numba's cache does not tell checked kernels from unchecked ones.
os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(Path(folder, "kernels")))
# numba cannot compile instrumented code, so the tokenizer's kernels are steered by their plain reference instead.
kernels = [
    f"topicwire.operators.{'.'.join(path.relative_to(OPERATORS).with_suffix('').parts)}"
    for path in OPERATORS.rglob("*.py")
    if re.search(r"numba\b.*import|import numba|byte_ops import|^@(kernel|inlined)", path.read_text(), re.MULTILINE)
]
# Instrumented, these never free the model's arrays.
leaking = ["topicwire.operators.srem.learner"]
with atheris.instrument_imports(include=["topicwire", "tests"], exclude=[*kernels, *leaking]):
    target = importlib.import_module(f"tests.fuzz.{name}")
for number, seed in enumerate(target.SEEDS):
    (corpus / f"seed-{number}").write_bytes(seed)
    target.run(seed)
atheris.Setup([sys.argv[0], str(corpus), "-timeout=20", f"-artifact_prefix={corpus}-", *options], target.run)
atheris.Fuzz()
