"""Times scenarios/results/dp-sgd-mnist.json beside Opacus, and prints a Markdown row.

Ours is the whole process with recording on. Opacus has its samples in memory, its time leaves out
its imports, and it runs in the way and on the threads that were fastest in a short trial.
"""

import itertools
import os
import tempfile
import time

import torch
from measuring import HERE, measure, parser, print_row
from opacus import PrivacyEngine
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

BATCH, STEPS_IN_AN_EPOCH, TRIAL_STEPS = 240, 250, 30
Samples = tuple[torch.Tensor, torch.Tensor]


def network() -> nn.Module:
    def block(convolution: nn.Module) -> list[nn.Module]:
        return [convolution, nn.ReLU(), nn.MaxPool2d(2, 1)]

    convolutions = block(nn.Conv2d(1, 16, 8, 2, 3)) + block(nn.Conv2d(16, 32, 4, 2))
    dense = [nn.Flatten(), nn.Linear(512, 32), nn.ReLU(), nn.Linear(32, 10)]
    return nn.Sequential(*convolutions, *dense)


def opacus(train: Samples, steps: int, mode: str, threads: int) -> tuple[float, nn.Module]:
    torch.set_num_threads(threads)
    started, plain = time.perf_counter(), network()
    model, optimizer, *own_loss, loader = PrivacyEngine(accountant="rdp").make_private(
        module=plain,
        optimizer=torch.optim.SGD(plain.parameters(), lr=0.25),
        criterion=nn.CrossEntropyLoss(),
        data_loader=DataLoader(TensorDataset(*train), batch_size=BATCH),
        noise_multiplier=1.3,
        max_grad_norm=1.5,
        grad_sample_mode=mode,
    )
    loss = own_loss[0] if own_loss else nn.CrossEntropyLoss()
    batches = itertools.chain.from_iterable(itertools.repeat(loader.batch_sampler))
    for rows in itertools.islice(batches, steps):
        optimizer.zero_grad()
        loss(model(train[0][rows]), train[1][rows]).backward()
        optimizer.step()
    return time.perf_counter() - started, plain


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--epochs", type=int, default=15)
    options = arguments.parse_args()
    os.environ["SWARM_SIM_DATA"] = str(options.data)
    from workloads import mnist

    (x, y), (test_x, test_y) = (
        ((images.view(-1, 1, 28, 28) - 0.1307) / 0.3081, labels)
        for images, labels in map(mnist, ["train", "t10k"])
    )
    ways = itertools.product(["hooks", "ghost"], [1, 2])
    way = min(ways, key=lambda way: opacus((x, y), TRIAL_STEPS, *way)[0])
    seconds, model = opacus((x, y), options.epochs * STEPS_IN_AN_EPOCH, *way)
    with torch.no_grad():
        accuracy = (model.eval()(test_x).argmax(1) == test_y).float().mean()
    with tempfile.TemporaryDirectory(dir=".") as folder:
        command = [options.program, "run", f"{HERE.parent}/scenarios/results/dp-sgd-mnist.json"]
        command += ["--json", "--threads=2", f"--db={folder}/runs.db"]
        command += [f"--set=data.path={options.data / 'mnist'}"]
        run = measure([*command, f"--set=algorithm.rounds={options.epochs}"], options.data)
    print_row(
        "`{}`, {} thread(s)".format(*way),
        f"{run.seconds:.1f}, {seconds:.1f}",
        f"{seconds / run.seconds:.1f}×",
        f"{run.printed['metrics']['accuracy']:.3f}, {accuracy:.3f}",
    )


if __name__ == "__main__":
    main()
