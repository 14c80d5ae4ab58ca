"""Times swarm-sim beside its peers, turn by turn, and prints a Markdown table.

Ours is the whole process with recording on. A peer's time leaves out its imports, and PyTorch's is
that of its better thread count. Each figure is the median of the repeats.
"""

import argparse
import shlex
import statistics
import subprocess
import sys

from measuring import HERE, Measured, measure, ours, parser, print_row

ACCURACY_GAP_MAX = 0.02
# These stop early in training, where seeds differ by ten points.
SHORT = ["fedavg-resnet", "fedavg-group-norm", "fedavg-transformer", "fedavg-lstm"]
WIDER_GAPS = dict.fromkeys(SHORT, 0.15)
PEERS = {
    "fedavg-mnist": ["Flower", "PyTorch", "JAX"],
    "gossip-workplace": ["PyTorch", "JAX"],
    "fedavg-lenet": ["PyTorch"],
    **{name: ["PyTorch"] for name in SHORT},
    "gossip-spambase": ["gossipy", "NumPy"],
}
KERNELS = "kernels"


def commands(options: argparse.Namespace, workload: str, peer: str) -> list[list[str]]:
    """The ways to run a peer, of which the fastest counts."""
    if peer == "PyTorch":
        ways = [["2", options.gpu]] if options.gpu else [["1"], ["2"]]
        return [[sys.executable, f"{HERE}/torch_loop.py", workload, *way] for way in ways]
    if peer in ("JAX", "NumPy"):
        script = {"JAX": "jax_loop.py", "NumPy": "numpy_spambase.py"}[peer]
        return [[sys.executable, f"{HERE}/{script}", workload]]
    script = {"Flower": "flower_fedavg.py", "gossipy": "gossipy_spambase.py"}[peer]
    return [[*shlex.split(options.wrapper), sys.executable, f"{HERE}/{script}"]]


def median(runs: list[Measured]) -> Measured:
    seconds = statistics.median(run.seconds for run in runs)
    return Measured(seconds, max(run.peak_megabytes for run in runs), runs[0].printed)


def timed_within(command: list[str], options: argparse.Namespace) -> Measured:
    run = measure(command, options.data)
    run.seconds = run.printed["wall_seconds"]
    return run


def compare(options: argparse.Namespace, workload: str, peer: str) -> None:
    native = [["--backend", "native", "--threads", threads] for threads in "21"]
    our_ways = [["--backend", "wgpu"]] if options.gpu else native
    their_ways = commands(options, workload, peer)
    our_runs: list[list[Measured]] = [[] for _ in our_ways]
    their_runs: list[list[Measured]] = [[] for _ in their_ways]
    for repeat in range(max(options.repeats, options.peer_repeats)):
        for runs, flags in zip(our_runs, our_ways if repeat < options.repeats else []):
            runs.append(ours(options, workload, *flags))
        for runs, command in zip(their_runs, their_ways if repeat < options.peer_repeats else []):
            runs.append(timed_within(command, options))
    us, alone = median(our_runs[0]), median(our_runs[-1])
    them = min(map(median, their_runs), key=lambda run: run.seconds)
    steps = us.printed["train_steps"], them.printed["train_steps"]
    accuracies = us.printed["metrics"]["accuracy"], them.printed["accuracy"]
    gap_max = WIDER_GAPS.get(workload, ACCURACY_GAP_MAX)
    if steps[0] != steps[1] or abs(accuracies[0] - accuracies[1]) > gap_max:
        sys.exit(f"{workload}: {peer} did other work: steps {steps}, accuracies {accuracies}")
    print_row(
        f"`{workload}`",
        peer,
        f"{us.seconds:.2f}, {them.seconds:.3g}",
        f"{them.seconds / us.seconds:.3g}×",
        "" if options.gpu else f"{alone.seconds / us.seconds:.2f}×",
        f"{us.peak_megabytes:.0f}, {them.peak_megabytes:.0f}",
        f"{accuracies[0]:.3f}, {accuracies[1]:.3f}",
    )
    if options.torch_backend and peer == "PyTorch" and workload.startswith("fedavg"):
        own = timed_within([sys.executable, f"{HERE}/torch_backend.py", workload], options)
        if own.printed["train_steps"] != steps[1]:
            sys.exit(f"{workload}: the torch backend took {own.printed['train_steps']} steps")
        times, ratio = (
            f"{own.seconds:.1f}, {them.seconds:.1f}",
            f"{them.seconds / own.seconds:.2f}×",
        )
        scores = f"{own.printed['accuracy']:.3f}, {accuracies[1]:.3f}"
        print_row("that, on `torch`", peer, times, ratio, "", "", scores)


def main() -> None:
    arguments = parser(__doc__)
    about = f"names in scenarios/, or {KERNELS} for one training step against a core's peak"
    arguments.add_argument("workloads", nargs="*", default=[*PEERS, KERNELS], help=about)
    arguments.add_argument("--peer", action="append", help="only this peer")
    arguments.add_argument("--repeats", type=int, default=5)
    arguments.add_argument("--peer-repeats", type=int, default=1)
    about = "time wgpu, beside PyTorch on this device of its own, such as cuda"
    arguments.add_argument("--gpu", metavar="DEVICE", help=about)
    arguments.add_argument("--wrapper", default="", help="a command to run Flower and gossipy in")
    about = "also time FedAvg on the torch backend; this Python must have swarm_sim"
    arguments.add_argument("--torch-backend", action="store_true", help=about)
    options = arguments.parse_args()
    print_row("scenario", "peer", "seconds", "ratio", "2 threads over 1", "peak MB", "accuracy")
    print("|---|---|--:|--:|--:|--:|--:|")
    for workload in options.workloads:
        if workload != KERNELS:
            for peer in ["PyTorch"] if options.gpu else PEERS.get(workload, ["PyTorch"]):
                if peer in (options.peer or [peer]):
                    compare(options, workload, peer)
    if KERNELS in options.workloads:
        bench = ["cargo", "bench", "--quiet", "--package", "swarm-sim-learning", "--bench", "steps"]
        subprocess.run([*bench, "--", "zeros"], cwd=HERE, check=True)


if __name__ == "__main__":
    main()
