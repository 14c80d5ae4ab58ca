"""Takes every algorithm to ten times the devices, and prints how its costs grow, in Markdown.

It fails if a cost grows more than twice as fast as the job.
"""

import argparse
import json
import math
import re
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measuring import PROGRAM, measure, print_row

Json = dict[str, Any]

TOPOLOGIES = ["ring", "star", "complete"]
# All of their N encounters are open at once: those of one device with N others, or of one pair.
TRACES = ["hub", "pair"]
COSTS = ["CPU seconds", "peak MB", "store, kB", "messages", "jobs"]
TOLERANCE = 2
LOCK_STEP = ["d-psgd", "gradient-tracking", "choco"]
ON_EVERY_LINK = [*LOCK_STEP, "push-sum"]

# Ways of working that a number switches on. The schema has those that a word or a flag does.
NUMBERED: dict[str, list[Json]] = {
    "fedavg": [
        {"buffer_updates": 10},
        {"buffer_updates": 10, "fraction": 0.9},
        {"deadline_seconds": 1},
        {"edge_aggregators": 1},
        {"ditto": 1},
    ],
    "parameter-server": [{"shards": 2}],
    "vertical": [{"staleness": 1}],
}


@dataclass(frozen=True)
class Order:
    """How a job grows, and the share of --devices that it starts from."""

    name: str
    size: Callable[[int], float]
    share: float


LINEAR = Order("N", lambda n: n, 1)
LOG_LINEAR = Order("N log N", lambda n: n * math.log(n), 1 / 5)
QUADRATIC = Order("N²", lambda n: n * n, 1 / 40)


@dataclass
class Case:
    kind: str
    # Its keys, as the schema describes them.
    keys: Json
    settings: Json
    links: str

    @property
    def name(self) -> str:
        settings = (f"{key}={value}".lower() for key, value in self.settings.items())
        return " ".join([self.kind, *settings])

    @property
    def order(self) -> Order:
        """What the algorithm's definition asks for. It is not measured, or waste would count."""
        if self.kind in ON_EVERY_LINK and self.links == "complete":
            return QUADRATIC  # A message on every link.
        if self.settings.get("variant") == "master" and self.links != "pair":
            return QUADRATIC  # N models are scored on the samples of N devices.
        if ("pattern" in self.keys or self.kind == "marsit") and self.links != "pair":
            pattern = self.settings.get("pattern", "ring")
            if self.links == "ring":  # Each hop is a message.
                return LOG_LINEAR if pattern == "tree" else QUADRATIC
            return {"ring": QUADRATIC, "tree": LINEAR, "butterfly": LOG_LINEAR}[pattern]
        return LOG_LINEAR if self.kind == "vertical" else LINEAR


def cases(program: str) -> Iterator[Case]:
    """Each algorithm as it is, and with each other value of each key that is a word or a flag."""
    printed = subprocess.run([program, "schema"], capture_output=True, check=True).stdout
    definitions = json.loads(printed)["$defs"]

    def choices(schema: Json) -> list[Any]:
        if "$ref" in schema:
            return choices(definitions[schema["$ref"].rpartition("/")[2]])
        if "const" in schema:
            return [schema["const"]]
        if schema.get("type") == "boolean":
            return [not schema.get("default")]
        parts = schema.get("oneOf", []) + schema.get("anyOf", [])
        return [*schema.get("enum", []), *(each for part in parts for each in choices(part))]

    for algorithm in definitions["AlgorithmSection"]["oneOf"]:
        keys = algorithm["properties"]
        kind = keys.pop("kind")["const"]
        ways = [
            {key: value}
            for key, schema in keys.items()
            for value in choices(schema)
            if value != schema.get("default")
        ]
        for settings in [{}, *ways, *NUMBERED.get(kind, [])]:
            yield from (Case(kind, keys, settings, links) for links in TOPOLOGIES + TRACES)


def write_trace(path: Path, links: str, size: int) -> None:
    """Half open at once and half one by one, and all close one by one after that."""
    rows = (
        f"0,{n if links == 'hub' else 1},{n / 1000 if 2 * n > size else 0},{size + n / 1000}\n"
        for n in range(1, size + 1)
    )
    path.write_text("device_a,device_b,start,duration\n" + "".join(rows))


def scenarios(case: Case, size: int, largest: int) -> list[Json]:
    """In the order of preference. Models are tiny, so that the arithmetic hides nothing."""
    algorithm = {"kind": case.kind, "rounds": 2} | case.settings
    scenario: Json = {
        "data": {"dataset": "synthetic", "samples": 500, "features": 4, "classes": 2},
        "partition": {"kind": "iid", "samples_per_device": 4, "with_replacement": True},
        "model": {"kind": "linear"},
        "hardware": {"seconds_per_step": 0.01},
        "network": {"latency_seconds": 0.01},
        "algorithm": algorithm,
    }
    if "balance" in algorithm or "steal" in algorithm:
        algorithm["batches_per_step"] = 2
    if "merge_pushes" in algorithm or case.kind == "hierarchical-all-reduce":
        scenario["hosts"] = {"devices_per_host": 2}
    if "once_per_encounter" in algorithm:
        algorithm["buffer_updates"] = 1
    if "buffer_updates" in algorithm:
        algorithm["rounds"] = math.ceil(size / 5)
    if case.kind == "pipeline" and case.links != "pair":
        algorithm["replicas"] = size // 2
        scenario["model"] = {"kind": "mlp", "hidden": [2]}
    if case.kind == "vertical":  # Each device needs a column, and has all rows.
        scenario["data"] |= {"samples": 2 * largest, "features": largest}
        scenario["partition"] = {"kind": "iid"}
        scenario["training"] = {"steps": 1}
    # Only an algorithm without a server accepts this.
    few_scored = {"evaluation": {"devices": 4}}
    if case.links in TOPOLOGIES:
        scenario["topology"] = {"kind": case.links, "devices": size}
        return [scenario | few_scored, scenario]
    scenario["trace"] = {"path": "trace.csv"}
    if case.kind in [*LOCK_STEP, "epidemic"]:
        algorithm["period_seconds"] = size / 2000
    elif case.keys["rounds"].get("default") is None and algorithm.get("variant") != "master":
        del algorithm["rounds"]  # It acts at each encounter.
    elif case.links == "pair":
        algorithm["rounds"] = math.ceil(size / 10)
    return [scenario | few_scored, scenario | {"server": {"device": "0"}}, scenario]


def costs(program: str, case: Case, size: int, largest: int) -> list[float] | str:
    """One number for each of COSTS, or why the program refuses the case."""
    with tempfile.TemporaryDirectory(dir=".") as name:
        folder = Path(name)
        path, store = folder / "scenario.json", folder / "runs.db"
        write_trace(folder / "trace.csv", case.links, size)
        for scenario in scenarios(case, size, largest):
            path.write_text(json.dumps(scenario, indent=1))
            check = subprocess.run([program, "check", path], capture_output=True, text=True)
            if check.returncode != 2:
                break
        else:
            return re.sub(r".*scenario\.json\S* ", "", check.stderr.partition("\n")[0])
        command = [program, "run", str(path), "--db", str(store), "--threads", "1", "--json"]
        run = measure(command, folder)
        stored = sum(file.stat().st_size for file in folder.glob("runs.db*") if file.is_file())
        stored += sum(file.stat().st_size for file in folder.glob("runs.db*/*/*"))
        with closing(sqlite3.connect(store)) as connection:
            (jobs,) = connection.execute("SELECT total(jobs) FROM lineage").fetchone()
    messages = run.printed["messages"]["sent"]
    return [run.cpu_seconds, run.peak_megabytes, stored / 1e3, messages, jobs]


def cell(fixed: float, small: float, large: float, job: float) -> str:
    """What any run costs is taken off. A rest of under a third of that would be mostly noise."""
    text = f"{large:,.{2 if large % 1 and large < 100 else 0}f}"
    if not small:
        return text
    growth = max(large - fixed, fixed / 3) / max(small - fixed, fixed / 3)
    text += f" (×{growth:.1f})"
    return f"**{text}**" if growth > TOLERANCE * job else text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=PROGRAM)
    parser.add_argument("--devices", type=int, default=1000, help="where a linear job starts")
    parser.add_argument("--only", default="", help="a regular expression for 'ALGORITHM on LINKS'")
    options = parser.parse_args()
    print_row("algorithm", "links", "N", "the job", *COSTS)
    print("|---|---|--:|--:|" + "--:|" * len(COSTS))
    fixed = costs(options.program, Case("centralized", {}, {}, "star"), 4, 4)
    if isinstance(fixed, str):
        sys.exit(fixed)
    fixed[-2:] = [0, 0]  # Messages and jobs are exact counts.
    refused: dict[str, list[str]] = {}
    too_fast = []
    for case in cases(options.program):
        label, order = f"{case.name} on {case.links}", case.order
        if not re.search(options.only, label):
            continue
        size = max(4, round(options.devices * order.share / 2) * 2)
        small = costs(options.program, case, size, 10 * size)
        large = costs(options.program, case, 10 * size, 10 * size)
        if isinstance(small, str) or isinstance(large, str):
            refused.setdefault(small if isinstance(small, str) else str(large), []).append(label)
            continue
        job = order.size(10 * size) / order.size(size)
        cells = [cell(*each, job) for each in zip(fixed, small, large, strict=True)]
        print_row(
            f"`{case.name}`", case.links, f"{10 * size:,}", f"{order.name} (×{job:.0f})", *cells
        )
        if any(text.startswith("**") for text in cells):
            too_fast.append(label)
    for reason, labels in refused.items():
        print(f"\nRefused: {', '.join(labels)}.\n> {reason}")
    if too_fast:
        sys.exit(f"\nThese grow faster than their jobs: {', '.join(too_fast)}")


if __name__ == "__main__":
    main()
