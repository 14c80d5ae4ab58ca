"""Times every route that the dashboard's pages use, on 10,000 devices and a million encounters.

Each request has another device and another cursor. That run has no rule, positions or what-if, so
those routes, and the comparison of 150 runs, are timed on further runs. It prints a Markdown table,
and fails if any answer took 200 ms or more, or the comparison two seconds.
"""

import argparse
import contextlib
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

SCENARIO = Path(__file__).resolve().parent / "scenarios" / "dashboard.json"
LIMIT_MILLISECONDS = 200
COMPARISON = "`compare`, of 150 runs with their curves"
COMPARISON_LIMIT_MILLISECONDS = 2000
RUN = "/api/runs/latest"
SMALL = "--set model.hidden=[4] --set training.steps=1"
MOVERS = '{"generate":"random_waypoint","devices":5000,"span_seconds":600,"side_meters":5000}'
# They make runs 1 to 150, and then one each.
FURTHER_RUNS = [
    f"sweep fedavg-digits {SMALL} --set algorithm.rounds=100 --set evaluation.every_rounds=1 "
    "--set topology.devices=4 --seeds 3 --vary training.batch_size=5,10,20,40,80 "
    "--vary training.learning_rate=0.001,0.002,0.005,0.01,0.02,0.05,0.1,0.2,0.5,1",
    f"run attack-digits {SMALL} --set topology.devices=100 --set algorithm.rounds=1000 "
    '--set aggregation={"kind":"multi_krum","byzantine":20}',
    f"run {{scenario}} --set trace={MOVERS} --set evaluation.every_encounters=1000",
    f"run fedavg-digits {SMALL} --set topology.devices=100 --set algorithm.rounds=2",
    "what-if 153 --without-device 7",
    "contributions 153",
]


def timed(connection: HTTPConnection, path: str) -> tuple[float, Any]:
    started = time.perf_counter()
    connection.request("GET", path)
    response = connection.getresponse()
    # The stream of events has no end; a page waits for its first.
    body = response.readline() if path == "/api/events" else response.read()
    milliseconds = (time.perf_counter() - started) * 1000
    if response.status != 200:
        sys.exit(f"{path}: {response.status} {body.decode()}")
    if path == "/api/events":
        connection.close()
        return milliseconds, None
    return milliseconds, json.loads(body)


def until_whole(connection: HTTPConnection, path: str) -> list[float]:
    """Asks again as long as the answer is only a progress, and gives each request's time."""
    times: list[float] = []
    progress = 0.0
    while progress < 1:
        milliseconds, answer = timed(connection, path)
        times.append(milliseconds)
        progress = answer["progress"]
    return times


def routes(devices: int, encounters: int) -> dict[str, Callable[[], str]]:
    draw = random.Random(1).randrange

    def of_device(route: str, rest: str = "") -> Callable[[], str]:
        return lambda: f"{RUN}/{route}?device={draw(devices)}&at={draw(encounters)}{rest}"

    return {
        "`runs`": lambda: "/api/runs",
        "`events`, the first": lambda: "/api/events",
        "`runs/{run}`": lambda: RUN,
        "`curve`": lambda: f"{RUN}/curve?device={draw(devices)}",
        "`devices`": lambda: f"{RUN}/devices?limit=15&offset={draw(devices)}",
        "`devices`, by score": lambda: f"{RUN}/devices?limit=15&sort=score",
        "`devices`, searched": lambda: f"{RUN}/devices?limit=15&search={draw(100)}",
        "`contacts`": of_device("contacts"),
        "`timeline`": of_device("timeline", "&limit=25"),
        "`state`": of_device("state"),
        "`encounters`": of_device("encounters", "&limit=12"),
        "`messages`": of_device("messages", "&limit=12"),
        "`scores`": lambda: f"{RUN}/scores?at={draw(encounters)}",
        "`store`": lambda: "/api/store",
        "`compare`, of that run": lambda: "/api/compare?runs=latest&overview=true",
    }


def further_routes() -> dict[str, Callable[[], str]]:
    draw = random.Random(1).randrange
    return {
        COMPARISON: lambda: "/api/compare?runs=1-150&overview=true",
        "`verdicts`, of 100,000": lambda: f"/api/runs/151/verdicts?round={draw(500, 1000)}",
        "`positions`, of 5,000 devices": lambda: f"/api/runs/152/positions?time={draw(600)}",
        "`contributions`, of 100 devices": lambda: "/api/runs/153/contributions",
        "`difference`": lambda: "/api/runs/154/difference",
    }


def repeat(
    connection: HTTPConnection, paths: dict[str, Callable[[], str]], repeats: int
) -> dict[str, list[float]]:
    return {
        name: [timed(connection, path())[0] for _ in range(repeats)] for name, path in paths.items()
    }


@contextlib.contextmanager
def served(program: str, store: Path, commands: list[list[str]]) -> Iterator[HTTPConnection]:
    """Makes the store with these commands if it is absent."""
    for words in [] if store.exists() else commands:
        subprocess.run([program, *words, "--db", str(store)], stdout=sys.stderr, check=True)
    serve = [program, "dashboard", "--db", str(store), "--listen", "127.0.0.1:0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        try:
            yield HTTPConnection(urlsplit(server.stdout.readline().split()[2]).netloc)
        finally:
            server.terminate()


def measure(connection: HTTPConnection, repeats: int) -> dict[str, list[float]]:
    details = timed(connection, RUN)[1]
    devices, encounters = details["run"]["devices"], int(details["cursor"]["end"])
    print(f"{devices:,} devices, {encounters:,} encounters")
    reading = until_whole(connection, f"{RUN}/influence?device=0")
    print(f"The lineage was read in {len(reading)} requests, {sum(reading) / 1000:.1f} s in all")
    draw = random.Random(1).randrange
    places = [f"device={draw(devices)}&at={draw(encounters)}" for _ in range(repeats)]
    walks = [until_whole(connection, f"{RUN}/influence?{place}&limit=60") for place in places]
    return repeat(connection, routes(devices, encounters), repeats) | {
        "`influence`, until it is whole": [sum(requests) for requests in walks],
        "`influence`, each request while it reads the lineage": reading,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="target/release/swarm-sim")
    parser.add_argument("--db", type=Path, help="a store to keep; it is made if it is absent")
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = options.db or Path(folder) / "runs.db"
        with served(options.program, store, [["run", str(SCENARIO)]]) as connection:
            times = measure(connection, options.repeats)
        commands = [
            [str(SCENARIO) if word == "{scenario}" else word for word in command.split()]
            for command in FURTHER_RUNS
        ]
        with served(
            options.program, store.with_stem(f"{store.stem}-further"), commands
        ) as connection:
            times |= repeat(connection, further_routes(), options.repeats)
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores\n")
    print("| route | median, ms | slowest, ms |\n|---|---|---|")
    for name, each in times.items():
        print(f"| {name} | {statistics.median(each):.0f} | {max(each):.0f} |")
    if max(times.pop(COMPARISON)) >= COMPARISON_LIMIT_MILLISECONDS:
        sys.exit(f"a comparison took {COMPARISON_LIMIT_MILLISECONDS} ms or more")
    if max(map(max, times.values())) >= LIMIT_MILLISECONDS:
        sys.exit(f"an answer took {LIMIT_MILLISECONDS} ms or more")


if __name__ == "__main__":
    main()
