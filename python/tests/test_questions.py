"""Own metrics, `evaluate`, what-ifs, contributions and bundles, from Python."""

import json
import os
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pypdf
import pytest
import swarm_sim as ss
import torch
from modules import mlp, state_of
from worlds import MEETINGS, Gossip

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 3)).astype(np.float32)
Y = (X[:, 0] + RANDOM.normal(size=120) > 0).astype(int)
DATA = ss.Data(train=(X[:80], Y[:80]), test=(X[80:], Y[80:]))

MINE = """
    import swarm_sim as ss
    from helpers import mix

    open(__file__ + ".ran", "w").close()

    class Mine(ss.Device):
        def on_encounter(self, cx, encounter):
            cx.send(encounter.peer, self.model)

        def on_message(self, cx, sender, theirs):
            self.model = cx.train(mix(self.model, theirs))

    @ss.metric(better="lower")
    def boldest(outputs, targets):
        return abs(outputs).max()
"""


@ss.metric(better="higher")
def auc(outputs, targets):
    margins = outputs[:, 1] - outputs[:, 0]
    return (margins[targets == 1, None] > margins[targets == 0]).mean()


@pytest.mark.parametrize("backend", ["native", "torch"])
def test_a_metric_sees_what_pytorch_computes_with_the_same_model(backend):
    given = dict(algorithm=Gossip, model=mlp(), data=DATA, backend=backend, threads=1)
    run, net = ss.run(MEETINGS, metrics=[auc], **given), mlp().eval()
    net.load_state_dict(state_of(run, 2))
    with torch.no_grad():
        expected = auc(net(torch.from_numpy(X[80:])).numpy(), Y[80:])
    scores = run.table("scores").to_pandas().query("device == '2' and metric == 'auc'")
    assert scores.score.iloc[-1] == pytest.approx(expected)

    again = ss.evaluate(run, metrics=auc, curve=True, trust=True).table().to_pandas()
    assert again.query("device == '2'").score.tolist() == scores.score.tolist()


def test_a_sweep_chooses_by_a_metric_of_ones_own_and_runs_anew_when_it_is_edited():
    @ss.metric(better="lower")
    def size(outputs, targets):
        return abs(outputs).mean()

    def sweep(metric):
        tuning = {"algorithm": "gossip", "set": {"data.validation_fraction": 0.2}}
        vary = {"training.learning_rate": [0.5, 0.001]}
        return ss.sweep(MEETINGS, vary=vary, metrics=[metric], **tuning)

    assert sweep(size).compare(metric="size").table().to_pandas().chosen.tolist() == [False, True]
    assert {it["action"] for it in sweep(size).points} == {"skipped"}

    @ss.metric(better="lower")
    def size(outputs, targets):
        return abs(outputs).max()

    assert {it["action"] for it in sweep(size).points} == {"started"}


def test_a_metric_that_fails_says_so_itself():
    @ss.metric(better="higher")
    def several(outputs, targets):
        return outputs

    with pytest.raises(TypeError, match="return one number"):
        ss.run(MEETINGS, algorithm=Gossip, metrics=[several])
    with pytest.raises(ss.BadInput, match="@ss.metric"):
        ss.run(MEETINGS, algorithm=Gossip, metrics=[lambda outputs, targets: 0])


def test_a_what_if_of_ones_own_class_data_and_module_is_a_fresh_run():
    class Local(Gossip):
        pass

    given = dict(algorithm=Local, model=mlp(), data=DATA, metrics=[auc])
    run = ss.run(MEETINGS, **given)
    answer = ss.what_if(run, without_encounters=50, metric=auc)
    fresh = ss.run(MEETINGS, set={"without.encounters": [50]}, **given)
    assert (answer.run.digest, answer.run.all_metrics) == (fresh.digest, fresh.all_metrics)
    assert answer.summary["jobs_reused"] > 0
    change = fresh.metrics["auc"] - run.metrics["auc"]
    assert answer.difference["change"] == pytest.approx(change, abs=1e-7)
    assert len(answer.table().to_pandas()) == 6

    stored = ss.open(run.db).run(run.id)
    with pytest.raises(ss.BadInput, match="Local"):
        ss.what_if(stored, without_data=1, algorithm=Gossip)
    assert ss.what_if(stored, without_data=1, algorithm=Local).run.id == 4


def test_contributions_are_what_each_what_if_loses():
    run = ss.run(MEETINGS, algorithm=Gossip)
    table = ss.contributions(run, metric="loss", seeds=1).table().to_pandas()
    for device, value in zip(table.device, table.value):
        without = ss.run(MEETINGS, algorithm=Gossip, set={"without.data_of": [device]})
        assert value == pytest.approx(without.metrics["loss"] - run.metrics["loss"])
    assert len(table) == 6 and table.value.is_monotonic_decreasing


def test_a_pdf_has_real_text_and_a_columns_width():
    sweep = ss.sweep(MEETINGS, variants={"a": {"algorithm": "gossip"}, "b": {"algorithm": "local"}})
    sweep.compare(labels={"a": "Ours (β = 1)"}).save("figure.pdf", "table.tex")
    sweep.save("wide.pdf", width=7)
    page, wide = (pypdf.PdfReader(name).pages[0] for name in ("figure.pdf", "wide.pdf"))
    assert (page.mediabox.width, wide.mediabox.width) == pytest.approx((3.4 * 72, 7 * 72), abs=0.1)
    assert re.search(r"Ours \(β = 1\)", page.extract_text()) and not page.images
    assert sweep.export("encounters", "encounters.csv") == 120


def test_a_bundle_has_ones_own_code_and_runs_it_only_on_trust(write, python, empty_folder):
    write("home/mine.py", MINE)
    write("home/helpers.py", "def mix(one, other): return 0.5 * one + 0.5 * other")
    write("home/secret.py", "")
    own = {"algorithm": {"kind": "mine.py:Mine"}, "evaluation": {"metrics": ["mine.py:boldest"]}}
    write("home/scenario.json", json.dumps(MEETINGS | own))
    python("-m", "swarm_sim", "sweep", "home/scenario.json", "--seeds=2")
    python("-m", "swarm_sim", "bundle", "1-2", "--metric=boldest", "--output=paper.zip")
    shutil.rmtree("home")
    code = [Path(it).name for it in zipfile.ZipFile("paper.zip").namelist() if "code/" in it]
    assert code == ["helpers.py", "mine.py"]

    assert "--trust" in python("-m", "swarm_sim", "reproduce", "paper.zip", status=2).stderr
    with pytest.raises(ss.BadInput, match="trust=True"):
        ss.reproduce("paper.zip")
    assert not list(empty_folder.rglob("*.ran"))
    assert "2 of 2 digests" in python("-m", "swarm_sim", "reproduce", "paper.zip", "--trust").stdout


def test_a_metric_that_was_edited_after_its_run_is_not_reproduced(write, python):
    source = 'import swarm_sim as ss\n@ss.metric(better="higher")\ndef mine(a, b): return 1.0'
    write("mine.py", source)
    own = {"algorithm": {"kind": "gossip"}, "evaluation": {"metrics": ["mine.py:mine"]}}
    write("scenario.json", json.dumps(MEETINGS | own))
    python("-m", "swarm_sim", "run", "scenario.json")
    assert "mine 1.0" in python("-m", "swarm_sim", "evaluate", "1", "--metric=mine").stdout
    write("mine.py", source.replace("1.0", "0.25"))
    os.utime("mine.py", (4e9, 4e9))
    assert "saved after" in python("-m", "swarm_sim", "bundle", "1", "--output=paper.zip").stderr
    printed = python("-m", "swarm_sim", "reproduce", "paper.zip", "--trust", status=1).stdout
    assert "mine is 0.250000 and not 1.000000" in printed and "other code" in printed


def test_a_bundle_of_a_script_has_its_arrays_its_module_and_the_script(write):
    class Local(Gossip):
        pass

    script = write("script.py", "# It defines Local.")
    sweep = ss.sweep(MEETINGS, algorithm=Local, model=mlp(), data=DATA, seeds=2, db="home.db")
    with pytest.raises(ss.BadInput, match="include"):
        sweep.bundle("paper.zip")
    sweep.bundle("paper.zip", include=script)
    shutil.rmtree("home.db.inputs")
    again = ss.reproduce("paper.zip", algorithm=Local, trust=True)
    assert again and (again.folder / "figure.pdf").exists()
