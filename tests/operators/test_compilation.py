import pytest

from tests.operators.subprocesses import run_python
from topicwire.operators import compilation

USE_EVERYTHING = """
import sys
from numba.core import event
from tests.operators.newsroom import Newsroom
from topicwire.operators import TopicOperator
from topicwire.operators.compilation import compile_kernels, is_compiled
from topicwire.operators.edits import Block, Merge, Resize

print(is_compiled())
compile_kernels()
with event.install_recorder("numba:compile") as compilations, event.install_recorder("numba:compiler_lock") as loads:
    operator = TopicOperator(max_words=300)
    operator.process(Newsroom().stream(range(3), 100)[0], times=range(100))
    operator.delete(["a"]), operator.stories(), operator.take_over_from(operator.copy())
    operator.process(["", "Ελλάδα oil", "long " * 100, "中国经济"] * 400, ids=["a", None] * 800, all_topics=True)
    operator.edit(Block(operator.digest("oil")), Merge(0, 1), Resize(3))
    operator = TopicOperator.from_bytes(operator.copy().to_bytes())
    operator.infer(["oil"]), operator.infer([""]), operator.topics(1), operator.export()
print(len(compilations.buffer) + len(loads.buffer), "numba.np.linalg" in sys.modules)
"""


def test_one_compilation_serves_every_call_and_the_next_process():
    compilation.compile_kernels()
    # Nor does that process wait for the compiler's own modules.
    assert run_python(USE_EVERYTHING).split() == ["True", "0", "False"]


def test_asking_whether_the_kernels_are_compiled_compiles_nothing(tmp_path):
    script = "from topicwire.operators.compilation import is_compiled; print(is_compiled())"
    assert run_python(script, NUMBA_CACHE_DIR=str(tmp_path)).strip() == "False"
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_process_warms_up_once(monkeypatch):
    compilation.compile_kernels()
    monkeypatch.setattr(compilation, "TopicOperator", lambda *_, **__: pytest.fail("it warmed up again"))
    assert compilation.is_compiled()


def test_the_light_names_do_not_load_numba():
    imports = "from topicwire.operators import Assignment, ModelOptions, SnapshotError, Topic, TopicWeight"
    assert run_python(f"{imports}; import sys; print('numba' in sys.modules)").strip() == "False"
