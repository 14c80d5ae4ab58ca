"""The plain loop's own module in swarm-sim, on the `torch` backend with two processes.

Its time leaves out this process's imports, as the loop's does, but not those of the children.
Usage: torch_backend.py WORKLOAD
"""

import sys
import tempfile
import time

import swarm_sim as ss
import torch
from measuring import HERE
from workloads import DATA, model, report

if __name__ == "__main__":
    torch.manual_seed(1)
    started, kind = time.perf_counter(), sys.argv[1].removeprefix("fedavg-").replace("mnist", "mlp")
    with tempfile.TemporaryDirectory(dir=".") as folder:
        run = ss.run(
            HERE / "scenarios" / f"{sys.argv[1]}.json",
            model=ss.Torch(model(kind)),
            set={"data.path": str(DATA / "mnist")},
            db=f"{folder}/runs.db",
            threads=2,
        )
        report(started, run.summary["train_steps"], run.metrics["accuracy"])
