"""Runs swarm-sim or a peer as a process of its own, and measures all of it."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PROGRAM = f"{HERE.parent}/target/release/swarm-sim"


@dataclass
class Measured:
    seconds: float
    peak_megabytes: float
    printed: dict[str, Any]
    cpu_seconds: float = 0
    store_bytes: int = 0


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with mnist/, traces/ and tables/")
    parser.add_argument("--program", default=PROGRAM)
    return parser


def measure(command: list[str], data: Path) -> Measured:
    """The command's last line, or all its output, is JSON. The peak is its largest process's."""
    environment = os.environ | {"SWARM_SIM_DATA": str(data.resolve())}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if status != 0:
            sys.exit(f"{' '.join(command)} failed:\n{errors.read()[-2000:]}")
        printed = output.read()
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    result = json.loads(printed[printed.rfind("\n{") + 1 :])
    return Measured(seconds, peak, result, usage.ru_utime + usage.ru_stime)


def scenario_arguments(scenario: str, data: Path) -> list[str]:
    """What names one of scenarios/, and its inputs in `data`."""
    path = HERE / "scenarios" / f"{scenario}.json"
    settings = json.loads(path.read_text())
    samples = {"mnist": "mnist", "table": "tables/spambase.data"}[settings["data"]["dataset"]]
    arguments = [str(path), "--set", f"data.path={data / samples}"]
    if "name" in settings.get("trace", {}):
        trace = {"path": f"{data}/traces/workplace_InVS_tij.dat.zip"}
        arguments += ["--set", f"trace={json.dumps(trace)}"]
    return arguments


def ours(options: argparse.Namespace, scenario: str, *flags: str) -> Measured:
    """One of scenarios/, recorded in a new store in the working folder."""
    command = [options.program, "run", "--json", *flags]
    command += scenario_arguments(scenario, options.data)
    with tempfile.TemporaryDirectory(dir=".") as folder:
        store = Path(folder) / "runs.db"
        measured = measure([*command, "--db", str(store)], options.data)
        measured.store_bytes = store.stat().st_size
    return measured


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
