"""An adapter for each peer. Each is imported only when it is used, so that a script pays for no other."""

from importlib import import_module

from benchmarks.grid.peers.peer import Peer
from benchmarks.grid.task import Task

VOWPAL_WABBIT, TOMOTOPY, BIGARTM, SCIKIT_LEARN, GENSIM = (
    "Vowpal Wabbit",
    "tomotopy",
    "BigARTM",
    "scikit-learn",
    "gensim",
)
_MODULES = {
    VOWPAL_WABBIT: "wabbit",
    TOMOTOPY: "tomoto",
    BIGARTM: "bigartm",
    SCIKIT_LEARN: "scikit_learn",
    GENSIM: "gensim_lda",
}
PEERS = tuple(_MODULES)


def new_peer(task: Task) -> Peer:
    peer: Peer = import_module(f"{__name__}.{_MODULES[task.tool]}").new(task)
    return peer
