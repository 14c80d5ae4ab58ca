"""Stores whose contents are known, and the command as a second opinion on them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import swarm_sim as ss
from worlds import LEARNING

FEDAVG = {
    **LEARNING,
    "topology": {"kind": "star", "devices": 3},
    "algorithm": {"kind": "fedavg", "rounds": 4},
    "evaluation": {"every_rounds": 1},
}
RELEASED = Path(__file__).parents[2] / "tests/released/0.1.0"
MOVED = {
    "data.path": "old/train.csv",
    "data.test_path": "old/test.csv",
    "initial_weights.path": "old/zero.safetensors",
}


def first_release():
    """Run 1 is gossip between ann and bob, and run 2 an interrupted FedAvg. Both fit y = wx + b."""
    # A look at it with `sqlite3` can leave these behind.
    shutil.copytree(RELEASED, "old", ignore=shutil.ignore_patterns("*-shm", "*-wal"))
    return ss.open("old/swarm-sim.db")


def command(line):
    """What it prints with --json."""
    words = [sys.executable, "-m", "swarm_sim", *line.split(), "--json"]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
