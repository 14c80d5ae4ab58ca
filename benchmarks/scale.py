"""Runs up to ten million devices, and 8 GB of models in 1 GiB, and prints a Markdown table.

It needs 16 GB of memory, and 25 GB of disk in the working folder.
"""

import argparse
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor, wait

from measuring import ours, parser, print_row


def size(devices: int, encounters: int) -> list[str]:
    return ["--set", f"trace.devices={devices}", "--set", f"trace.encounters={encounters}"]


RUNS = {
    "scale-million": {
        "as it is": [],
        "a tenth the size": size(100_000, 1_000_000),
        "that, four times as long": size(100_000, 4_000_000),
        "without history": ["--set", "recording.history=false"],
    },
    "scale-ten-million": {"a tenth the size": size(1_000_000, 3_000_000), "as it is": []},
    "scale-spill": {"in memory": ["--memory", "10GiB"], "`--memory 1GiB`": ["--memory", "1GiB"]},
}


def row(options: argparse.Namespace, scenario: str, name: str, flags: list[str]) -> str:
    """Returns the digest. The spill file has no name, so the disk as a whole is watched."""
    before = peak = shutil.disk_usage(".").used
    with ThreadPoolExecutor() as executor:
        future = executor.submit(ours, options, scenario, *flags)
        while not wait([future], timeout=0.2).done:
            peak = max(peak, shutil.disk_usage(".").used)
    run = future.result()
    encounters = run.printed["encounters"]
    print_row(
        f"`{scenario}`, {name}",
        f"{run.seconds:.1f}",
        f"{run.seconds / encounters * 1e6:,.1f}",
        f"{run.peak_megabytes:,.0f}",
        f"{run.store_bytes / encounters:,.0f}",
        f"{(peak - before) / 1e9:.1f}",
    )
    return str(run.printed["digest"])


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("scenarios", nargs="*", default=list(RUNS), help=" or ".join(RUNS))
    options = arguments.parse_args()
    print_row("run", "seconds", "µs an encounter", "peak MB", "store, B an encounter", "disk, GB")
    print("|---|--:|--:|--:|--:|--:|")
    for scenario in options.scenarios:
        digests = [row(options, scenario, *run) for run in RUNS[scenario].items()]
        if scenario != "scale-ten-million" and digests[0] != digests[-1]:
            sys.exit(f"{scenario}: the first and the last digest differ")


if __name__ == "__main__":
    main()
