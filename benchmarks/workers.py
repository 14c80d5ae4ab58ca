"""Times runs on loopback workers beside the same runs on threads, and prints a Markdown table.

Each time is the whole process of the run, with recording on, and the median of the repeats. Every
run gets new workers, so sending them the data is part of it.
"""

import argparse
import asyncio
import json
import os
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent

# Jobs of a few microseconds, so that the run's own process is what limits them.
TINY_JOBS = {
    "trace": {"generate": "random", "devices": 2000, "encounters": 200_000},
    "data": {"dataset": "synthetic", "samples": 10_000, "features": 20, "classes": 2},
    "model": {"kind": "linear"},
    "algorithm": {"kind": "gossip"},
    "evaluation": {"only_at_end": True, "devices": 10},
}

# 152 million weights, of 609 MB.
LARGE_MODEL = {
    "topology": {"kind": "ring", "devices": 2},
    "data": {"dataset": "synthetic", "samples": 100, "features": 12_000, "classes": 2},
    "model": {"kind": "mlp", "hidden": [12_685]},
    "algorithm": {"kind": "gossip", "rounds": 2},
    "evaluation": {"only_at_end": True},
}


@dataclass(frozen=True)
class Pool:
    name: str
    threads: int = 0
    workers: int = 0
    round_trip_seconds: float | None = None


@dataclass
class Measured:
    seconds: float
    own_cpu_seconds: float
    jobs: int
    own_bytes: int
    bytes_between: int
    digest: str


@contextmanager
def worker(program: str) -> Iterator[int]:
    command = [program, "worker", "--listen", "127.0.0.1:0", "--threads", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        try:
            yield int(process.stdout.readline().split(b",")[0].rsplit(b":")[-1])
        finally:
            process.terminate()


class Delayed(asyncio.Protocol):
    """Hands all that it receives to the other end, so many seconds later."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.queue: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    def data_received(self, data: bytes) -> None:
        self.queue.put_nowait((time.monotonic() + self.seconds, data))

    def connection_lost(self, _: Exception | None) -> None:
        self.data_received(b"")

    async def pass_on(self, other: asyncio.WriteTransport) -> None:
        while (item := await self.queue.get())[1]:
            if (wait := item[0] - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            other.write(item[1])
        other.close()


def proxy(port: int, round_trip_seconds: float) -> int:
    """Returns a port that leads to `port` over a slow line, for the run and other workers alike."""
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setblocking(False)

    async def connect(caller: socket.socket) -> None:
        loop, one_way = asyncio.get_running_loop(), round_trip_seconds / 2
        caller.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        near, from_near = await loop.connect_accepted_socket(lambda: Delayed(one_way), caller)
        far, from_far = await loop.create_connection(lambda: Delayed(one_way), "127.0.0.1", port)
        await asyncio.gather(from_near.pass_on(far), from_far.pass_on(near))

    async def serve() -> None:
        connections = []
        while True:
            caller, _ = await asyncio.get_running_loop().sock_accept(listener)
            connections.append(asyncio.create_task(connect(caller)))

    threading.Thread(target=asyncio.run, args=[serve()], daemon=True).start()
    return listener.getsockname()[1]


def measure(program: str, scenario: list[str], pool: Pool) -> Measured:
    with ExitStack() as stack:
        store = f"{stack.enter_context(tempfile.TemporaryDirectory())}/runs.db"
        ports = [stack.enter_context(worker(program)) for _ in range(pool.workers)]
        if pool.round_trip_seconds is not None:
            ports = [proxy(port, pool.round_trip_seconds) for port in ports]
        command = [program, "run", *scenario, "--json", "--db", store, f"--threads={pool.threads}"]
        command += [f"--workers=127.0.0.1:{port}" for port in ports]
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert process.stdout is not None
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status != 0:
            sys.exit(f"{' '.join(command)} failed")
        with closing(sqlite3.connect(store)) as sql:
            [jobs] = sql.execute("SELECT sum(jobs) FROM lineage").fetchone()
    result = json.loads(printed)
    counters, cpu_seconds = result.get("counters", {}), usage.ru_utime + usage.ru_stime
    own, back, between = (
        counters.get(f"bytes_{it}_workers", 0) for it in ["to", "from", "between"]
    )
    return Measured(seconds, cpu_seconds, jobs, own + back, between, result["digest"])


def compare(options: argparse.Namespace, name: str, scenario: list[str], pools: list[Pool]) -> None:
    runs: dict[Pool, list[Measured]] = {pool: [] for pool in pools}
    for _ in range(options.repeats):
        for pool in pools:
            runs[pool].append(measure(options.program, scenario, pool))
    if len({run.digest for each in runs.values() for run in each}) > 1:
        sys.exit(f"{name}: the pools gave different digests")
    base = statistics.median(run.seconds for run in runs[pools[0]])
    for pool, each in runs.items():
        run = sorted(each, key=lambda run: run.seconds)[len(each) // 2]
        cells = [name, pool.name, f"{run.seconds:.2f} s", f"{base / run.seconds:.0%}"]
        cells += [f"{size / 1e6:,.0f}" for size in (run.own_bytes, run.bytes_between)]
        cells += [
            f"{run.own_cpu_seconds / run.jobs * 1e6:,.1f}",
            f"{run.own_bytes / run.jobs:,.0f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with mnist/ and traces/")
    parser.add_argument("--program", default=f"{HERE.parent}/target/release/swarm-sim")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    pools = [
        Pool("2 threads", threads=2),
        Pool("2 workers", workers=2),
        Pool("16 workers", workers=16),
        Pool("2 workers, through the proxy", workers=2, round_trip_seconds=0),
        Pool("2 workers, 20 ms added", workers=2, round_trip_seconds=0.02),
    ]
    trace = {"path": f"{options.data}/traces/workplace_InVS_tij.dat.zip"}
    gossip = [f"{HERE}/scenarios/gossip-workplace.json", f"--set=trace={json.dumps(trace)}"]
    gossip += [f"--set=data.path={options.data}/mnist"]
    own = "its CPU time a job, µs | its bytes a job"
    print(f"| scenario | pool | time | speed | MB through the run | MB between workers | {own} |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    compare(options, "`gossip-workplace`", gossip, pools)
    alone = [Pool("1 thread", threads=1), Pool("1 worker", workers=1)]
    for name, scenario, its_pools in [
        ("tiny jobs", TINY_JOBS, pools[:3]),
        ("a model of 609 MB", LARGE_MODEL, alone),
    ]:
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump(scenario, file)
            file.flush()
            compare(options, name, [file.name], its_pools)


if __name__ == "__main__":
    main()
