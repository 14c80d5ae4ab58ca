"""Runs the manual's commands and every bundled scenario's variants, with PROGRAM as swarm-sim.

A command is a line of a `sh` or `console` block, or a code span that starts with `swarm-sim `.
Each must succeed, unless LEFT_OUT says why it is not run, and print what its `console` block shows,
where a line `…` stands for any number of lines. PROGRAM must have all features, and its examples
must be built.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from tutorial import REPOSITORY, free_address

PAGES = ["README.md", "docs/*.md", "scenarios/ready/README.md"]

LEFT_OUT = {
    r"^(docker|kubectl) |kubernetes (?!.*--help)|slurm (?!.*--print)": "needs a cluster",
    r"node1|0\.0\.0\.0|SWARM_SIM_TOKEN": "needs a cluster",
    r"^\.ci/containers": "builds the image, which takes long",
    r"AWS_|s3://": "needs a bucket",
    r"benchmarks/.*(DATA|NAME)": "needs a download",
    r"results/(\S+-mnist|niid-bench|\S+-workplace|stocks|stragglers)": "needs a download",
    r"^cargo (build|install|test)|\.ci/servers": ".ci/run does it, in the dev profile",
    r"^pip |--import|--python": ".ci/python does it, with the package",
}

# The real data stands in for the download.
TRACE = "workplace_InVS_tij.dat.zip"
SHARED = os.environ.get("SWARM_SIM_SHARED")
if not SHARED:
    LEFT_OUT[r"paper\.db|artifact"] = "needs the real data"

# What a reader would fill in, the builds that are there already, and sizes that suit a debug build.
REPLACED = {
    r"\bSCENARIO\b": "scenario.json",
    r"\bRUN\b…?": "latest",
    r"--device D\b": "--device 7",
    r"\bCOMMAND\b": "run",
    r"\bFOLDER\b": "idea",
    r"\bconfig\.json": "config.json --set data.dataset=digits --set model.hidden=[4]",
    r"^cargo run --release -- ": "swarm-sim ",
    r"benchmarks/floating_cars.py": rf"{REPOSITORY}/\g<0> --program swarm-sim --positions 20000",
    r"benchmarks/growth.py": rf"{REPOSITORY}/\g<0> --program swarm-sim --devices 20 --only easgd",
    r"^cargo run --release .*--example (\w+) -- ": r"built-examples/\1 ",
    r"^cargo bench -p \S+": f"cd {REPOSITORY} && cargo test --quiet --workspace --all-features",
    r"""lenet"}' 100 12 50 20$""": """linear"}' 2 1 2 1""",
    r"^swarm-sim dashboard$": "swarm-sim dashboard --listen 127.0.0.1:0",
    r"--dashboard$": "--dashboard=127.0.0.1:0",
}

# They go on until they are stopped, and have succeeded once they print something.
ENDLESS = r"^swarm-sim (dashboard|worker)\b|^curl -N "

SWARM_CONFIGURATION = {
    "dataset": "mnist",
    "swarm_config": {"number_of_devices": 24, "local_data_size": 20},
    "device_config": {"device_strategy": "greedy", "pretrained_model": "none"},
}


class Command(NamedTuple):
    line: str
    printed: str = "…\n"


def commands(page: Path) -> Iterator[Command]:
    # Split so, the text between blocks is at 0, 3, 6…, each followed by a block's kind and code.
    parts = re.split(r"^ *```(\w*)\n(.*?)^ *```", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    for prose, kind, code in zip(parts[::3], [*parts[1::3], ""], [*parts[2::3], ""]):
        for span in re.findall(r"`(swarm-sim\s[^`]+)`", prose):
            yield Command(" ".join(span.split()))
        code = code.replace("\\\n", " ")
        lines = [" ".join(line.split()) for line in code.splitlines()]
        if kind == "console":
            for exchange in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:]:
                yield Command(*exchange.split("\n", 1))
        elif kind not in ["sh", "bash", "shell"]:
            unmarked = [line for line in lines if line.startswith(("swarm-sim ", "cargo "))]
            assert not unmarked, f"{page}: mark the block of `{unmarked[0]}` as sh"
        # .ci/tutorial.py runs the tutorial's, with the edits between them.
        elif page.name != "tutorial.md":
            bare = (re.sub(r"(^| )#.*", "", line) for line in lines)
            yield from map(Command, filter(None, bare))


def run(command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True)


def output(command: str) -> str:
    done = run(command)
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


def start(command: str, running: ExitStack) -> str | None:
    """Leaves it running, and gives what went wrong if it ends before it prints anything."""
    process = running.enter_context(
        subprocess.Popen(["bash", "-c", f"exec {command}"], stdout=subprocess.PIPE)
    )
    running.callback(process.terminate)
    assert process.stdout
    return None if process.stdout.readline() else f"status {process.wait()}"


def problem_with(command: str, printed: str) -> str | None:
    if re.search(ENDLESS, command):
        with ExitStack() as running:
            return start(command, running)
    done = run(command)
    # Prose names a command or a flag without the arguments that it takes.
    is_a_name = re.fullmatch(r"swarm-sim [a-z]+( --[a-z-]+)*", command)
    if is_a_name and "required arguments" in done.stderr:
        return None
    if done.returncode == 0:
        pattern = ".*".join(map(re.escape, printed.split("…\n")))
        return None if re.fullmatch(pattern, done.stdout, re.DOTALL) else f"printed\n{done.stdout}"
    return f"status {done.returncode}\n{done.stderr}"


def furnish(program: Path) -> None:
    """Puts the files that the manual speaks of in the working folder."""
    for name in ["scenarios", "examples"]:
        shutil.copytree(REPOSITORY / name, name, ignore=shutil.ignore_patterns("target"))
    Path("built-examples").symlink_to(program.parent / "examples")
    if SHARED:
        Path("cache/workplace-2013").mkdir(parents=True)
        shutil.copy(f"{SHARED}/data/traces/{TRACE}", "cache/workplace-2013")
    Path("bin").mkdir()
    shutil.copy(program, "bin/swarm-sim")
    output("swarm-sim trace generate random --devices 24 --encounters 40 --output encounters.csv")
    Path("config.json").write_text(json.dumps(SWARM_CONFIGURATION))
    scenario = {
        "trace": {"path": "encounters.csv"},
        "data": {"dataset": "digits"},
        "model": {"kind": "linear"},
        "algorithm": {"kind": "gossip"},
    }
    Path("scenario.json").write_text(json.dumps(scenario))


def bundled_sweeps() -> Iterator[Command]:
    """The tests run those that have no variants."""
    for scenario in json.loads(output("swarm-sim scenarios --json")):
        if '"variants"' in Path(scenario["path"]).read_text():
            yield Command(f"swarm-sim sweep {scenario['name']}")


def check(place: str, commands: list[Command], replaced: dict[str, str]) -> int:
    """Gives the number that failed."""
    failures, has_a_run = 0, False
    for command, printed in commands:
        if reason := next((why for rule, why in LEFT_OUT.items() if re.search(rule, command)), ""):
            print(f"left out  {place}: {command}  ({reason})", flush=True)
            continue
        for rule, replacement in replaced.items():
            command = re.sub(rule, replacement, command)
        started = time.monotonic()
        if re.search(r"\blatest\b", command) and not has_a_run:
            output("swarm-sim run gossip-digits")
            has_a_run = True
        has_a_run |= bool(re.match("swarm-sim run (gossip|fedavg|privacy)-digits", command))
        problem = problem_with(command, printed)
        print(f"{time.monotonic() - started:6.1f} s  {place}: {command}", flush=True)
        if problem:
            print(f"FAILED: {problem}", flush=True)
            failures += 1
    return failures


def main() -> None:
    program = Path(sys.argv[1]).resolve()
    pages = [page for pattern in PAGES for page in sorted(REPOSITORY.glob(pattern))]
    # One store for all, so that a sweep skips the points that an earlier one has run.
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        os.chdir(folder)
        os.environ["PATH"] = f"{folder}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
        os.environ.update(SWARM_SIM_CACHE=f"{folder}/cache", SWARM_SIM_OFFLINE="1")
        furnish(program)
        address = free_address()
        assert not start(f"swarm-sim dashboard --listen {address}", running)
        replaced = REPLACED | {
            r"127\.0\.0\.1:8080": address,
            r"^curl (-N )?": r"curl \1--silent --show-error --fail --noproxy '*' ",
        }
        work = {str(page.relative_to(REPOSITORY)): list(commands(page)) for page in pages}
        work["bundled"] = list(bundled_sweeps())
        failures = sum(check(place, commands, replaced) for place, commands in work.items())
    sys.exit(f"{failures} of the commands failed" if failures else 0)


if __name__ == "__main__":
    main()
