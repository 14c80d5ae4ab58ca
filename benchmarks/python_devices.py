"""Times gossip in Python beside the built-in and gossipy, in turns, and prints a Markdown table.

Each time is that of a whole process: the interpreter's start, imports, loading the data, the run,
scoring and, for swarm-sim, recording. gossipy has a second row without its start and its imports.
Each figure is the median of the repeats. The Python that runs this must have swarm_sim.
"""

import argparse
import shlex
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import HERE, Measured, measure, parser, print_row, scenario_arguments

GOSSIP = HERE.parent / "examples" / "python" / "gossip.py"
GOSSIPYS_WORKLOAD = "gossip-spambase"
ACCURACY_GAP_MAX = 0.02


def commands(options: argparse.Namespace, scenario: str) -> dict[str, list[str]]:
    """swarm-sim's ways to run it, by their names in the table. The first is compared with all."""
    is_file = scenario.endswith(".json")
    words = ["run", "--json", "--threads", options.threads]
    words += [scenario] if is_file else scenario_arguments(scenario, options.data)
    words += [f"--set={change}" for change in options.set]
    package = [sys.executable, "-m", "swarm_sim", *words]
    ways = {"Python": [*package, f"--set=algorithm.kind={GOSSIP}:Gossip"], "built-in": package}
    if options.program:
        ways["built-in, without Python"] = [options.program, *words]
    return ways


def recorded(command: list[str], data: Path) -> Measured:
    with tempfile.TemporaryDirectory(dir=".") as folder:
        return measure([*command, "--db", f"{folder}/runs.db"], data)


def turns(options: argparse.Namespace, scenario: str) -> Iterator[tuple[str, Measured]]:
    ways = list(commands(options, scenario).items())
    has_gossipy = options.gossipy and Path(scenario).stem == GOSSIPYS_WORKLOAD
    for repeat in range(max(options.repeats, options.peer_repeats)):
        if repeat < options.repeats:
            # No way is always the first, which finds the files' cache cold.
            for name, command in reversed(ways) if repeat % 2 else ways:
                yield name, recorded(command, options.data)
        if has_gossipy and repeat < options.peer_repeats:
            script = f"{HERE}/gossipy_spambase.py"
            yield "gossipy", measure([*shlex.split(options.gossipy), script], options.data)


def check_same_work(scenario: str, name: str, ours: Measured, other: Measured) -> None:
    if name == "gossipy":
        steps = ours.printed["train_steps"], other.printed["train_steps"]
        accuracies = ours.printed["metrics"]["accuracy"], other.printed["accuracy"]
        if steps[0] != steps[1] or abs(accuracies[0] - accuracies[1]) > ACCURACY_GAP_MAX:
            sys.exit(f"{scenario}: gossipy did other work: steps {steps}, accuracies {accuracies}")
    # A digest covers every event, and the bits of every final model.
    elif other.printed["digest"] != ours.printed["digest"]:
        sys.exit(f"{scenario}: {name} has another digest than the first run in Python")


def compare(options: argparse.Namespace, scenario: str) -> None:
    runs: dict[str, list[Measured]] = {}
    for name, run in turns(options, scenario):
        runs.setdefault(name, []).append(run)
        check_same_work(scenario, name, runs["Python"][0], run)
    ours = statistics.median(run.seconds for run in runs["Python"])

    def show(name: str, times: list[float], cpu: str) -> None:
        seconds = statistics.median(times)
        print_row(
            f"`{Path(scenario).stem}`",
            name,
            f"{seconds:.2f}",
            f"{min(times):.2f} to {max(times):.2f}",
            cpu,
            f"{ours / seconds:.2f}×" if ours > seconds / 2 else f"1/{seconds / ours:.1f}",
        )

    for name, repeats in runs.items():
        cpu_seconds = statistics.median(run.cpu_seconds for run in repeats)
        show(name, [run.seconds for run in repeats], f"{cpu_seconds:.2f}")
    if "gossipy" in runs:
        times = [run.printed["wall_seconds"] for run in runs["gossipy"]]
        show("gossipy, without imports", times, "")


def main() -> None:
    arguments = parser(__doc__)
    about = "names in scenarios/, or .json files, whose algorithm is the built-in gossip"
    usual = ["gossip-workplace", GOSSIPYS_WORKLOAD]
    arguments.add_argument("scenarios", nargs="*", default=usual, help=about)
    arguments.add_argument("--repeats", type=int, default=5)
    arguments.add_argument("--peer-repeats", type=int, default=1)
    arguments.add_argument("--threads", default="2")
    about = "replaces a setting of every scenario, such as one that shortens it"
    arguments.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=about)
    about = f"a command that starts a Python with gossipy, to time that on {GOSSIPYS_WORKLOAD}"
    arguments.add_argument("--gossipy", metavar="PYTHON", help=about)
    # The package alone will do. With --program, the built-in is also timed in that binary.
    arguments.set_defaults(program=None)
    options = arguments.parse_intermixed_args()
    if min(options.repeats, options.peer_repeats) < 1:
        arguments.error("give at least one repeat")
    if options.gossipy and options.set:
        arguments.error("gossipy's workload is fixed; remove --set or --gossipy")
    if options.gossipy and GOSSIPYS_WORKLOAD not in (Path(it).stem for it in options.scenarios):
        arguments.error(f"gossipy runs only {GOSSIPYS_WORKLOAD}; name it, or remove --gossipy")
    print_row("scenario", "gossip", "seconds", "range", "CPU seconds", "Python's time over it")
    print("|---|---|--:|--:|--:|--:|")
    for scenario in options.scenarios:
        compare(options, scenario)


if __name__ == "__main__":
    main()
