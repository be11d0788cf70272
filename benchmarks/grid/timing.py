"""All timing. As a script it reports a command's costs: `python timing.py COSTS.json COMMAND...`. Runs on Linux."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}
CORE = max(os.sched_getaffinity(0))
# No library may start more threads than it has cores.
ENVIRONMENT = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
MAX_RUNS = 5


class Costs(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


class CommandError(Exception):
    pass


def pinned(command: Sequence[object]) -> list[str]:
    return ["taskset", "--cpu-list", str(CORE), *map(str, command)]


def seconds(job: Callable[[], object], clock: str) -> float:
    start = CLOCKS[clock]()
    job()
    return CLOCKS[clock]() - start


def best(measure: Callable[[], float], patience: float) -> float:
    """The least of a few times. Repeats stop once the times add up to `patience` seconds."""
    times = [measure()]
    while len(times) < MAX_RUNS and sum(times) < patience:
        times.append(measure())
    return min(times)


def run(command: Sequence[object], output: Path) -> Costs:
    """Run a command to its end on the contenders' core, with its standard output in a file."""
    with tempfile.NamedTemporaryFile() as costs, output.open("wb") as stdout:
        # A child's peak memory starts from its parent's, so a small process has to stand in between.
        arguments = pinned([sys.executable, "-I", __file__, costs.name, *command])
        finished = subprocess.run(arguments, stdout=stdout, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT)
        if finished.returncode:
            raise CommandError((finished.stderr.splitlines() or [f"exit status {finished.returncode}"])[-1])
        return Costs(*json.load(costs))


def cpu_seconds(pid: int) -> float:
    """Of a running process, in all its threads."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
    costs = Costs(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
    Path(sys.argv[1]).write_text(json.dumps(costs))
    sys.exit(os.waitstatus_to_exitcode(status))


if __name__ == "__main__":
    main()
