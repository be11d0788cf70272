"""Measures the cells that go from Kafka to Kafka. Their times are always by the wall clock."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from confluent_kafka import Consumer, KafkaError, KafkaException
from msgspec.structs import replace

from benchmarks.grid import timing
from benchmarks.grid.bench import TOPICWIRE, Bench, Figures
from benchmarks.grid.cells import FULL, QUIX, Cell
from benchmarks.grid.kafka import Service, Wire, partitions
from benchmarks.grid.peers import VOWPAL_WABBIT
from benchmarks.grid.task import OURS
from topicwire.pipeline.settings import KafkaSettings

ENOUGH_SECONDS = 8
PACE, PACED_SECONDS, SNAPSHOT_SECONDS, IDLE_SECONDS = 1000, 18, 4, 10


class _Commit(NamedTuple):
    articles: int
    wall: float
    cpu: float


class KafkaBench:
    def __init__(self, bench: Bench, brokers: str) -> None:
        self._bench, self._brokers, self._log = bench, brokers, bench.folder / "service.log"

    def run(self, cell: Cell, tool: str) -> Figures:
        """Through a backlog, from the first commit to the last, which leaves start-up out."""
        task = self._bench.task(cell, tool)
        with Wire(self._brokers) as wire:
            wire.fill(task.input.path)
            output = wire.new_output_topic()
            group = KafkaSettings(input_topic=wire.input_topic, output_topic=output).pipeline_id
            places = self._brokers, wire.input_topic, output, group
            if tool == OURS:
                command = self._topicwire(wire, output)
            elif tool == QUIX:
                command = self._bench.command("quix_app", replace(task, tool=VOWPAL_WABBIT, one_by_one=True), *places)
            else:
                command = self._bench.command("bare_loop", replace(task, tool=OURS), *places)
            with Service(command, self._log) as service, wire.consumer(group, "read_uncommitted") as watcher:
                first, *_, last = _commits(wire, service, watcher)
                written = sum(watcher.get_watermark_offsets(each, timeout=10)[1] for each in partitions(output))
        if written < last.articles:
            raise timing.CommandError(f"it consumed {last.articles} articles, and wrote {written} records")
        articles, wall, cpu = (end - start for start, end in zip(first, last, strict=True))
        share = last.articles / wire.sent
        return {"rate": articles / wall, "cpu_us": 1e6 * cpu / articles, "articles": last.articles, "share": share}

    def roles(self, cell: Cell, _tool: str) -> Figures:
        """The halves of a scaled-out pipeline. A second run finds nothing to do, and so takes start-up out."""
        figures = {}
        with Wire(self._brokers) as wire:
            wire.fill(self._bench.inputs[cell.source].path)
            output = wire.new_output_topic()
            for role in ("learn", "label"):
                command = self._topicwire(wire, output, f"--role={role}", "--until-idle=0")
                busy, idle = (timing.run(command, self._bench.output) for _ in range(2))
                figures[f"{role}_rate"] = wire.sent / (busy.wall - idle.wall)
                figures[f"{role}_cpu_us"] = 1e6 * (busy.cpu - idle.cpu) / wire.sent
        return figures

    def latency(self, cell: Cell, _tool: str) -> Figures:
        """With a full vocabulary: a steady feed with frequent snapshots, then silence, then a clean restart."""
        feed = Path(self._bench.inputs[cell.source._replace(form="ten times as many")].path)
        *paced, last = feed.read_bytes().splitlines()[: int(PACE * PACED_SECONDS * self._bench.scale) + 1]
        with Wire(self._brokers) as wire, wire.consumer("reader", "read_committed") as reader:
            wire.fill(self._bench.inputs[FULL].path)
            output = wire.new_output_topic()
            reader.assign(partitions(output))
            arrivals = _Arrivals(wire, reader)
            command = self._topicwire(wire, output, f"--snapshot-seconds={SNAPSHOT_SECONDS}")
            with Service(command, self._log) as service:
                service.repeat(arrivals.are_complete)
                saved = service.log.count("Saved snapshot")
                delays = 1000 * _paced_delays(wire, service, arrivals, paced)
                snapshots = service.log.count("Saved snapshot") - saved
                # The last snapshot is work, not idling.
                time.sleep(SNAPSHOT_SECONDS + 2)
                cpu = service.cpu_seconds
                time.sleep(IDLE_SECONDS)
                idle_percent = 100 * (service.cpu_seconds - cpu) / IDLE_SECONDS
                service.stop()
            wire.send(last)
            restarted = time.perf_counter()
            with Service(command, self._log) as service:
                service.repeat(arrivals.are_complete)
        return {
            "p50_ms": float(np.median(delays)),
            "p99_ms": float(np.percentile(delays, 99)),
            "max_ms": float(delays.max()),
            "snapshots": snapshots,
            "idle_percent": idle_percent,
            "restart_s": arrivals.times[wire.sent - 1] - restarted,
        }

    def _topicwire(self, wire: Wire, output: str, *more: str) -> list[str]:
        places = f"--brokers={self._brokers}", f"--input-topic={wire.input_topic}", f"--output-topic={output}"
        return [str(TOPICWIRE), "run", *places, f"--state={self._bench.folder / output}", *more]


def _commits(wire: Wire, service: Service, watcher: Consumer) -> list[_Commit]:
    """Each contender commits the input's offsets in the transaction that holds their records."""
    commits: list[_Commit] = []

    def watch() -> bool:
        time.sleep(0.02)
        try:
            offsets = watcher.committed(partitions(wire.input_topic), timeout=60)
        except KafkaException as exception:
            # A new broker takes a moment to set its coordinator up.
            if exception.args[0].code() != KafkaError.NOT_COORDINATOR:
                raise
            return False
        done = sum(max(each.offset, 0) for each in offsets)
        if done > (commits[-1].articles if commits else 0):
            commits.append(_Commit(done, time.perf_counter(), service.cpu_seconds))
        return done == wire.sent or (bool(commits) and commits[-1].wall - commits[0].wall > ENOUGH_SECONDS)

    service.repeat(watch)
    if len(commits) < 2:
        raise timing.CommandError("the input fits in one transaction, which is too little to time")
    return commits


class _Arrivals:
    """When each message's record became readable, by its key."""

    def __init__(self, wire: Wire, reader: Consumer) -> None:
        self._wire, self._reader = wire, reader
        self.times: dict[int, float] = {}

    def are_complete(self) -> bool:
        records = self._reader.consume(10_000, 0.002)
        keys = [int(key) for record in records if (key := record.key())]
        self.times |= dict.fromkeys(keys, time.perf_counter())
        return len(self.times) == self._wire.sent


def _paced_delays(wire: Wire, service: Service, arrivals: _Arrivals, messages: list[bytes]) -> np.ndarray:
    """Counted from when each message was due, so that a late producer hides nothing."""
    first, started = wire.sent, time.perf_counter()

    def feed() -> bool:
        for message in messages[wire.sent - first : int((time.perf_counter() - started) * PACE) + 1]:
            wire.send(message)
        return arrivals.are_complete() and wire.sent - first == len(messages)

    service.repeat(feed)
    return np.array([arrivals.times[first + number] - started - number / PACE for number in range(len(messages))])
