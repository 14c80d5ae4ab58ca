"""What the tests of inputs from memory share."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import swarm_sim as ss

SCENARIO = {
    "data": {"dataset": "synthetic", "samples": 60, "features": 3, "classes": 2},
    "model": {"kind": "linear"},
    "training": {"batch_size": 5},
    "algorithm": {"kind": "gossip"},
    "trace": {"generate": "random", "devices": 3, "encounters": 8, "span_seconds": 600},
}

# Eighths, which every type of float holds exactly.
X = np.random.default_rng(0).integers(-32, 32, (40, 3)) / 8
Y = (X[:, 0] > 0).astype(np.int64)
COLUMNS = {"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "label": Y}


def digest(**sections):
    """It depends on every training sample, and the scores on every test sample."""
    results = ss.start(SCENARIO, threads=1, **sections).finish()
    return results.digest, results.metrics


def rows(sql, db="swarm-sim.db"):
    with closing(sqlite3.connect(db)) as connection:
        return connection.execute(sql).fetchall()


def shares(**sections):
    """The samples of each device, by its label."""
    run = ss.run(SCENARIO, dry_run=True, **sections)
    found = rows(f"SELECT label, samples FROM devices WHERE run = {run.id} ORDER BY device")
    return {label: json.loads(samples) for label, samples in found}


def kept(db="swarm-sim.db"):
    return sorted(Path(f"{db}.inputs").glob("*"))


def npz(**arrays):
    np.savez("plain.npz", **arrays)
    return {"dataset": "numpy", "path": "plain.npz"}
