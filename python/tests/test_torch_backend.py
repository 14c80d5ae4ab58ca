"""Modules that PyTorch itself runs, in child processes."""

import dataclasses
import enum
import json
import os
import signal
import subprocess

import pytest
import swarm_sim as ss
import torch
from modules import Net, assert_same_steps, mlp, state_of, trained
from torch import nn
from torch.nn import functional as F
from worlds import MEETINGS, Gossip, query


class Direction(enum.IntEnum):
    ACROSS = 1


@dataclasses.dataclass
class Sizes:
    units: int = 4
    tags: list = dataclasses.field(default_factory=list)


class Odd(nn.Module):
    """It has an operation that cannot be translated, and state of its own."""

    def __init__(self, dropout=0.0):
        super().__init__()
        self.sizes = Sizes()
        self.first, self.norm, self.out = nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Linear(4, 2)
        self.unused, self.dropout = nn.Linear(1, 1), nn.Dropout(dropout)
        self.register_buffer("mean", torch.zeros(self.sizes.units))

    def forward(self, x):
        x = self.norm(self.first(x).cumsum(Direction.ACROSS))
        if self.training:
            self.mean = 0.5 * self.mean + x.detach().relu().mean(0)
        return self.out(self.dropout(x) - self.mean)


def test_what_cannot_be_translated_takes_pytorchs_steps_and_names_the_cause(caplog):
    torch.manual_seed(0)
    net, x, y = Odd(), torch.randn(9, 3), torch.arange(9) % 2
    run, ours = trained(net, x, y, rate=0.1)
    assert run.backend == "torch" and "cumsum in forward" in caplog.text
    loss = F.cross_entropy(assert_same_steps(ours, net, x, y, rate=0.1)(x), y)
    assert run.metrics["loss"] == pytest.approx(loss.item(), rel=1e-5)


def test_its_own_loss_and_transforms():
    torch.manual_seed(0)
    net, x, y = nn.Linear(6, 1), torch.randn(9, 3), torch.arange(9) % 2

    def hinge(outputs, labels):
        return (1 - outputs * (2 * labels - 1)).relu().mean() + net.weight.square().sum()

    model = ss.Torch(
        net,
        loss=hinge,
        transform=lambda it: it.repeat(2),
        test_transform=lambda it: F.pad(it, [0, 3]),
    )
    run, ours = trained(model, x, y, rate=0.1)
    optimizer = torch.optim.SGD(net.parameters(), 0.1)
    for _ in range(3):
        optimizer.zero_grad()
        hinge(net(x.repeat(1, 2)), y[:, None]).backward()
        optimizer.step()
    torch.testing.assert_close(ours, dict(net.state_dict()))
    outputs = net(F.pad(x, [0, 3]))
    assert run.metrics["loss"] == pytest.approx(hinge(outputs, y[:, None]).item(), rel=1e-5)
    assert run.metrics["accuracy"] == pytest.approx(
        ((outputs[:, 0] > 0) == y).float().mean().item()
    )


def children():
    found = subprocess.run(["pgrep", "-P", str(os.getpid()), "-f", "serving"], capture_output=True)
    return list(map(int, found.stdout.split()))


def test_one_digest_for_any_number_of_processes_after_a_crash_and_after_a_resume(caplog):
    def noisy(sample):
        return sample + 0.1 * torch.randn(3)

    def run(**options):
        return ss.run(MEETINGS, algorithm=Gossip, model=model, **options)

    def kill(evaluation):
        for child in children() if evaluation.number == 1 else ():
            os.kill(child, signal.SIGKILL)

    torch.manual_seed(0)
    model = ss.Torch(Odd(dropout=0.2), transform=noisy, test_transform=None)
    alone = run(threads=1)
    assert alone.metrics["accuracy"] > 0.8 and children() == []
    assert run(threads=2, on_evaluation=kill).digest == alone.digest
    assert "its job begins again" in caplog.text
    assert (
        ss.resume(run(threads=1, on_evaluation=lambda it: it.number == 3), threads=1).digest
        == alone.digest
    )


SCRIPT = """
    import swarm_sim as ss, torch, helper
    from torch import nn

    class Net(nn.Linear):
        def forward(self, x):
            return helper.scaled(super().forward(x))

    torch.manual_seed(0)
    ss.sweep({scenario}, algorithm="gossip", model=ss.Torch(Net(3, 2)), threads=1)
"""


def test_its_code_is_part_of_the_run_and_reading_runs_none_of_it(write, python, empty_folder):
    write("script.py", SCRIPT.format(scenario={**MEETINGS, "recording": {}}))
    for factor, hash_seed, runs in [(1, "1", 1), (1, "2", 1), (2, "1", 2)]:
        helper = write(
            "helper.py", f"def scaled(x):\n    print('called')\n    return {factor} * x\n"
        )
        python("script.py", PYTHONHASHSEED=hash_seed)
        assert len(query("SELECT id FROM runs")) == runs
    helper.unlink()
    export = "-m swarm_sim export 1 --device=1 --at=41 --model=model.safetensors".split()
    refused = python(*export, status=2).stderr
    assert "--trust" in refused and "called" not in refused
    with pytest.raises(ss.BadInput, match="trust=True"):
        ss.open("swarm-sim.db").run(1).model(1, at=41)
    assert list(state_of(ss.open("swarm-sim.db").run(1), 1, at=41, trust=True)) == [
        "weight",
        "bias",
    ]


def test_a_saved_module_runs_from_the_command_line_only_as_code(python, worker):
    section = ss.save_model(ss.Torch(mlp()), "net.safetensors", (3,))
    with open("scenario.json", "w") as file:
        json.dump({**MEETINGS, "algorithm": {"kind": "gossip"}, "model": section}, file)
    printed = python("-m", "swarm_sim", "run", "scenario.json", "--json", "--threads=1").stdout
    assert json.loads(printed)["backend"] == "torch"
    with pytest.raises(ss.BadInput, match="holds code"):
        ss.check("scenario.json", model={"kind": "graph", "path": "net.safetensors"})
    with pytest.raises(ss.BadInput, match="workers run no code"):
        ss.run("scenario.json", workers=[worker()])


def counting(m, x):
    m.calls += 1
    return m.out(x) + m.calls


def failing(m, x):
    assert len(x) != 10, "ten are too many"
    return m.out(x)


@pytest.mark.parametrize(
    "forward, error, text",
    [
        (counting, ss.BadInput, "other outputs when it is called again"),
        (failing, ss.Failed, "(?s)ten are too many.*in failing"),
    ],
)
def test_a_modules_faults_are_named(forward, error, text):
    with pytest.raises(error, match=text):
        ss.run(
            MEETINGS,
            algorithm="gossip",
            model=ss.Torch(Net(forward, out=nn.Linear(3, 2), calls=0)),
            threads=1,
        )
