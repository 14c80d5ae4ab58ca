"""Opening stores, and reading a run's result, states and models."""

import json
import math
import os
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import swarm_sim as ss
from recorded import FEDAVG, MOVED, command, first_release
from worlds import MEETINGS, PAIR, Gossip, query


def bits(model):
    return {name: (array.shape, array.tobytes()) for name, array in model.items()}


def test_a_run_has_what_the_command_prints_and_the_store_holds():
    run = ss.run(MEETINGS, algorithm=Gossip, set={"seed": 2**64 - 1})
    assert [run.summary] == command("runs")
    assert [(run.digest, run.backend, run.name)] == query("SELECT digest, backend, name FROM runs")
    assert run.metrics == dict(query("SELECT metric, mean FROM metrics ORDER BY evaluation"))
    assert run.devices == [label for (label,) in query("SELECT label FROM devices")]
    assert (run.id, run.status, run.seed) == (1, "finished", 2**64 - 1)
    command("export 1 --scenario scenario.json")
    assert run.scenario == json.loads(Path("scenario.json").read_text())
    assert run.state(run.devices[0], at=30) | {"run": "1", "labels": run.labels} == command(
        f"state 1 --device {run.devices[0]} --at 30"
    )
    assert ss.open().run() == ss.open().run(np.int64(1)) == pickle.loads(pickle.dumps(run)) == run


@pytest.mark.parametrize(
    "scenario, device, moment",
    [
        ({**MEETINGS, "algorithm": Gossip}, "3", {"at": 40}),
        ({**MEETINGS, "algorithm": "gossip"}, "3", {"after": 40}),
        ({**MEETINGS, "algorithm": "gossip"}, 3, {"time": 333.5}),
        (FEDAVG, "server", {"round": 2}),
    ],
)
def test_a_model_at_a_moment_is_the_one_that_the_command_exports(scenario, device, moment):
    from safetensors.numpy import load_file

    run, [(flag, value)] = ss.run(scenario), moment.items()
    command(f"export 1 --model model.safetensors --device {device} --{flag} {value}")
    assert bits(run.model(device, **moment)) == bits(load_file("model.safetensors"))
    assert bits(run.model(device, **moment)) != bits(run.model(device))


def test_a_model_has_the_names_order_and_shapes_that_pytorch_loads():
    import torch
    from torch import nn

    kinds = [{"kind": "dense", "units": 4}, {"kind": "batch_norm"}, {"kind": "relu"}] * 4
    model = {"kind": "layers", "layers": [*kinds, {"kind": "dense", "units": 2}]}
    layers = [[nn.Linear(size, 4), nn.BatchNorm1d(4), nn.ReLU()] for size in (3, 4, 4, 4)]
    net = nn.Sequential(*sum(layers, []), nn.Linear(4, 2))
    arrays = ss.run(FEDAVG, model=model).model("server")
    assert [(name, it.shape) for name, it in arrays.items()] == [
        (name, tuple(it.shape)) for name, it in net.state_dict().items()
    ]
    assert all(it.flags.writeable for it in arrays.values())
    net.load_state_dict({name: torch.from_numpy(it) for name, it in arrays.items()})


def test_the_first_releases_store_is_read_whole_and_left_as_it_is():
    def files():
        return {path: path.read_bytes() for path in Path("old").rglob("*") if path.is_file()}

    def line(run, *words, **options):
        return [it.item() for it in run.model(*words, **options).values()]

    store = first_release()
    before, (gossip, fedavg) = files(), store
    assert (gossip.status, fedavg.status, fedavg.digest) == ("finished", "interrupted", None)
    # A step from zero gives 0.2 times the mean of x y, and of y. Ann holds only (1, 2).
    moved = MOVED | {"trace.path": "old/trace.csv"}
    assert line(gossip, "ann", at=1, moved=moved) == pytest.approx([0.4, 0.4])
    assert line(fedavg, "server", round=1, moved=MOVED) == pytest.approx([0.65, 0.3])
    with pytest.raises(ss.BadInput, match=r'moved=\{"data.path": FILE\}'):
        gossip.model("ann", at=1)
    assert [row["start_seconds"] for row in gossip.table("encounters")] == [0, 20]
    assert [row["delivered"] for row in gossip.table("messages")] == [True] * 4
    assert [row["device"] for row in gossip.table("usage")] == ["ann", "bob"]
    for name, table in [("states", "states"), ("scores", "scores"), ("metrics", "metrics")]:
        [(rows,)] = query(f"SELECT count(*) FROM {table} WHERE run = 2", store.db)
        assert len(list(fedavg.table(name))) == rows > 0
    assert "interrupted" in repr(store) and "mse" in repr(store.compare())
    assert files() == before


def test_a_store_is_read_without_the_right_to_write(tmp_path_factory, python):
    run = ss.run(FEDAVG, db="kept/runs.db")
    for path in [*Path("kept").rglob("*"), Path("kept")]:
        path.chmod(0o555)
    # Root may write whatever the modes say, unless it gives up that power.
    script = (
        "import ctypes, os, swarm_sim as ss\n"
        "if os.geteuid() == 0:\n"
        "    ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522), (ctypes.c_uint32 * 6)())\n"
        "try: open('kept/new', 'w')\n"
        "except PermissionError: run = ss.open('kept/runs.db').run()\n"
        "print(run.digest, len(list(run.table('messages'))), list(run.model('server', round=2)))"
    )
    assert python("-c", script).stdout == f"{run.digest} 24 {list(run.model('server'))}\n"


def test_a_living_run_can_be_read_and_reloaded():
    seen = []

    def look(evaluation):
        run = ss.open().run()
        seen.append((run, len(list(run.table("metrics"))), repr(run)))

    finished = ss.run(FEDAVG, on_evaluation=look)
    run, rows, text = seen[0]
    assert (run.status, run.digest) == ("running", None) and "running at" in text
    assert rows < len(list(run.table("metrics")))
    assert run.reload().digest == finished.digest


def test_an_interrupted_run_has_its_past_and_refuses_its_future():
    whole = ss.run(MEETINGS, algorithm=Gossip)
    run = ss.run(MEETINGS, algorithm=Gossip, on_evaluation=lambda it: it.sim_seconds >= 300)
    assert run.status == "interrupted" and "interrupted at" in repr(run)
    assert bits(run.model("3", at=10)) == bits(whole.model("3", at=10))
    with pytest.raises(ss.BadInput, match="ask for an earlier moment"):
        run.model("3", at=59)
    with pytest.raises(ss.BadInput, match="only when a run finishes"):
        run.table("usage")


def test_a_dry_run_has_states_and_no_model():
    run = ss.run(FEDAVG, dry_run=True)
    assert (run.backend, run.metrics) == ("none", {})
    assert run.state("0")["train_steps"] == ss.run(FEDAVG).state("0")["train_steps"] > 0
    with pytest.raises(ss.BadInput, match="without dry_run"):
        run.model("server")


def test_a_score_that_is_no_number_is_nan():
    class Broken(ss.Device):
        def on_start(self, cx):
            self.model = (self.model - self.model).log() * 0

    run = ss.run(PAIR, algorithm=Broken)
    assert math.isnan(run.metrics["accuracy"]) and "warning: " in repr(run)
    assert np.isnan(run.table("scores").to_numpy()["score"][-1])
    assert math.isnan(next(iter(ss.open().compare().table()))["final_mean"])


def test_reading_imports_no_code_and_says_how_to_give_a_function(write):
    source = """
        import pathlib, swarm_sim as ss
        pathlib.Path("imported").touch()

        @ss.function
        def doubled(model):
            return 2 * model

        class Doubling(ss.Device):
            def on_start(self, cx):
                cx.set_timer(1), cx.set_timer(2)

            def on_timer(self, cx, tag):
                self.model = cx.call(doubled, [self.model])
    """
    made = ss.run(PAIR, algorithm=f"{write('mine.py', source)}:Doubling")
    os.remove("imported")
    shutil.rmtree("swarm-sim.db.checkpoints")
    run = ss.open().run()
    expected = bits({name: 2 * it for name, it in run.model(0, time=0).items()})
    repr(run), repr(ss.open().compare()), run.scenario, run.state(0), list(run.table("states"))
    with pytest.raises(ss.BadInput, match=r"imports no code; .* functions=\[doubled\]"):
        run.model(0, time=1)

    @ss.function
    def doubled(model):
        return 2 * model

    assert bits(run.model(0, time=1, functions=[doubled])) == expected
    assert bits(made.model(0, time=1)) == expected
    assert pickle.loads(pickle.dumps(made)).digest == made.digest
    assert not os.path.exists("imported")


def test_each_run_of_a_sweep_is_rebuilt_with_its_own_function_of_a_shared_name():
    def scaling(factor):
        @ss.function
        def scaled(model):
            return factor * model

        class Scaling(ss.Device):
            def on_start(self, cx):
                cx.set_timer(1), cx.set_timer(2)

            def on_timer(self, cx, tag):
                self.model = cx.call(scaled, [self.model])

        return Scaling

    sweep = ss.sweep(PAIR, algorithm="local", vary={"algorithm": [scaling(2), scaling(4)]})
    shutil.rmtree("swarm-sim.db.checkpoints")
    for run, factor in zip(sweep, [2, 4], strict=True):
        expected = {name: factor * it for name, it in run.model(0, time=0).items()}
        assert bits(run.model(0, time=1)) == bits(expected)


def test_opening_makes_no_file_and_refuses_what_is_no_store(write):
    with pytest.raises(ss.BadInput, match="there is no run store here; ss.run makes one"):
        ss.open("new/runs.db")
    assert os.listdir() == []
    with pytest.raises(ss.BadInput, match="notes.txt"):
        ss.open(write("notes.txt", "some notes " * 100))


@pytest.mark.parametrize(
    "ask, words",
    [
        (lambda run: run.model("ann"), 'no device "ann".*"server"'),
        (lambda run: run.model("0' OR '1'='1"), "no device"),
        (lambda run: run.model(0, at=1), "no encounters; address it with time= or round="),
        (lambda run: run.state(0, round=9), "round= takes 0 to 4"),
        (lambda run: run.state(0, round=-1), "round: give a whole number"),
        (lambda run: run.state(0, round=1.5), "round: give a whole number"),
        (lambda run: run.state(0, time=math.nan), "time: give seconds"),
        (lambda run: run.state(0, time=1, round=1), "time and round each name a moment"),
        (lambda run: run.model(0, functions=[print]), "@ss.function"),
        (lambda run: run.model(0, moved={"seed": "x"}), "moved: seed: it can only say where"),
        (lambda run: run.table("runs; DROP TABLE runs"), "choose from scores, metrics"),
        (lambda run: ss.open().run(7), 'has no run "7"'),
        (lambda run: ss.open().run(1.0), "goes by its id"),
    ],
)
def test_a_wrong_question_is_refused_with_its_remedy(ask, words):
    with pytest.raises(ss.BadInput, match=words):
        ask(ss.run(FEDAVG))


def test_a_run_whose_store_was_replaced_does_not_read_its_successor():
    store = first_release()
    run = store.run(1)
    os.remove(store.db)
    ss.run(FEDAVG, db=store.db)
    for ask in (lambda: run.table("scores"), lambda: run.state(0), run.reload):
        with pytest.raises(ss.BadInput, match="has been replaced"):
            ask()


def test_a_display_has_the_facts_and_keeps_a_name_as_text():
    run = ss.run(FEDAVG, set={"name": "<b>$x$\x1b[2J"})
    for fact in ("3 devices, a server, 4 rounds", "24 delivered, 0 lost", run.digest):
        assert fact in repr(run) and fact in run._repr_html_()
    for shown in (run, ss.open(), ss.open().compare(), ss.open().table()):
        assert "<b>$x$\\x1b[2J" in repr(shown)
        assert "&lt;b&gt;$x$" in shown._repr_html_() and "<b>" not in shown._repr_html_()


def test_reading_needs_only_numpy(monkeypatch):
    for name in ("pandas", "pyarrow", "matplotlib", "IPython"):
        monkeypatch.setitem(sys.modules, name, None)
    run = ss.run(FEDAVG)
    table = run.table("messages")
    assert "arrow_array_stream" in repr(table.__arrow_c_stream__())
    assert table.to_numpy()["bytes"].sum() == run.summary["bytes_sent"]
    for ask, package in [(table.to_pandas, "pandas"), (run.plot, "matplotlib")]:
        with pytest.raises(ImportError, match=f"pip install {package}"):
            ask()
