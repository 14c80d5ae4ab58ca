"""What becomes of inputs from memory once they lie beside a store."""

import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import swarm_sim as ss
from inputs import SCENARIO, X, Y, kept, rows
from swarm_sim import _inputs

MEMORY = dict(
    data=ss.Data((X, Y), (X, Y), owner=np.arange(40) % 3),
    trace=[(at % 3, (at + 1) % 3, at, 0.5) for at in range(300)],
    set={"evaluation.every_seconds": 1},
    threads=1,
)


@pytest.fixture
def command(python):
    return lambda line, **options: python("-m", "swarm_sim", *line.split(), **options)


def stopped(db):
    run = ss.run(SCENARIO, db=db, on_evaluation=lambda _: True, **MEMORY)
    assert run.status == "interrupted"


def exported(command, db):
    """A model from the middle of the run, which has to be computed again."""
    command(f"export 1 --db {db} --model model.safetensors --device 1 --at 20")
    return Path("model.safetensors").read_bytes()


def test_a_file_is_named_by_its_hash():
    ss.run(SCENARIO, dry_run=True, **MEMORY)
    assert [file.name.split("-")[0] for file in kept()] == ["data", "partition", "trace"]
    for file in kept():
        assert file.stem.split("-")[1] == hashlib.sha256(file.read_bytes()).hexdigest()[:32]


def test_nothing_is_kept_of_sections_or_by_a_check(empty_folder):
    ss.check(SCENARIO, data=(X, Y))
    ss.run(SCENARIO, data=SCENARIO["data"], partition="iid", dry_run=True)
    assert not list(empty_folder.glob("*.inputs"))


@pytest.mark.parametrize("way", ["moved", "renamed", "merged"])
def test_the_command_resumes_and_exports_a_run_whose_store_has_gone_elsewhere(way, command):
    whole = ss.run(SCENARIO, db="whole/runs.db", **MEMORY).digest
    model = exported(command, "whole/runs.db")
    shutil.rmtree("whole")
    stopped("old/runs.db")
    db = "new/runs.db" if way == "moved" else "other.db"
    if way == "moved":
        shutil.copytree("old", "new")
    elif way == "renamed":
        for file in Path("old").iterdir():
            file.rename(file.name.replace("runs", "other"))
    else:
        command(f"merge old/runs.db --db {db}")
    shutil.rmtree("old")
    assert json.loads(command(f"resume 1 --json --db {db}").stdout)["digest"] == whole
    assert exported(command, db) == model


def test_an_export_without_the_inputs_names_what_it_lacks(command):
    ss.run(SCENARIO, **MEMORY)
    shutil.rmtree("swarm-sim.db.inputs")
    failed = command("export 1 --model model.safetensors --device 1 --at 20", status=2)
    assert "swarm-sim.db.inputs" in failed.stderr


def test_a_merge_warns_of_a_lost_input_and_fetches_it_later(command):
    stopped("old.db")
    Path("old.db.inputs").rename("aside")
    assert "has lost its input" in command("merge old.db").stderr
    Path("aside").rename("old.db.inputs")
    assert "here already" in command("merge old.db").stdout
    assert [file.name for file in kept()] == [file.name for file in kept("old.db")] != []


def test_an_exported_scenario_runs_into_another_store_which_keeps_its_own_copies(command):
    first = ss.run(SCENARIO, **MEMORY).digest
    command("export 1 --scenario again.json")
    assert ss.run("again.json", db="other.db").digest == first
    command("delete 1")
    assert (len(kept()), len(kept("other.db"))) == (0, 3)


def test_an_input_is_freed_with_the_last_run_that_has_read_it(command):
    ss.run(SCENARIO, data=(X, Y), dry_run=True)
    data = kept()
    ss.run(SCENARIO, data=(X, Y), trace=MEMORY["trace"], dry_run=True)
    assert len(kept()) == 2
    command("delete 2")
    assert kept() == data
    command("delete 1")
    assert not Path("swarm-sim.db.inputs").exists()


def test_a_delete_leaves_the_users_own_files(command, write):
    trace = write("swarm-sim.db.inputs/trace.csv", "device_a,device_b,start,duration\n0,1,0,1\n")
    ss.run(SCENARIO, trace=trace, dry_run=True)
    command("delete 1")
    assert trace.exists()


def test_a_delete_leaves_what_a_starting_run_needs(command):
    ss.run(SCENARIO, data=(X, Y), dry_run=True)
    deleted = []

    class Deleter(ss.Device):
        @classmethod
        def plan(cls, *_):
            # The inputs are read by now, and the run has no rows yet.
            if not deleted:
                deleted.append(command("delete 1").stdout)
                assert rows("SELECT count(*) FROM runs") == [(0,)]
            return ss.Plan()

    assert ss.run(SCENARIO, algorithm=Deleter, data=(X, Y)).status == "finished"
    assert len(deleted) == len(kept()) == 1
    command("delete 2")
    assert kept() == []


def test_a_refused_run_leaves_nothing_and_takes_nothing(empty_folder):
    bad = dict(set={"training.batch_size": 0}, data=(X, Y), trace=MEMORY["trace"])
    with pytest.raises(ss.BadInput):
        ss.run(SCENARIO, **bad)
    with pytest.raises(ss.BadInput):
        ss.run(SCENARIO, data=(X, Y), model=3)
    with pytest.raises(ss.BadInput):
        ss.sweep(SCENARIO, data=(X, Y), seeds=0)
    assert list(empty_folder.iterdir()) == []
    ss.run(SCENARIO, data=(X, Y), dry_run=True)
    before = kept()
    with pytest.raises(ss.BadInput):
        ss.run(SCENARIO, **bad)
    assert kept() == before != []


def test_a_run_that_fails_keeps_its_inputs():
    class Failing(ss.Device):
        def on_encounter(self, cx, encounter):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        ss.run(SCENARIO, algorithm=Failing, data=(X, Y))
    assert len(kept()) == 1


def test_a_damaged_file_stops_a_resume_until_the_input_is_given_again(command):
    stopped("swarm-sim.db")
    trace = kept()[-1]
    trace.write_text(trace.read_text().replace("0.5", "0.4"))
    assert "SHA-256" in command("resume 1", status=2).stderr
    whole = ss.run(SCENARIO, **MEMORY).digest
    assert ss.resume(1).digest == whole


def test_an_export_overwrites_no_kept_input(command):
    ss.run(SCENARIO, data=(X, Y), dry_run=True)
    ss.run(SCENARIO)
    assert "a store's inputs" in command(f"export 2 --metrics {kept()[0]}", status=2).stderr


def test_a_sweep_finds_its_points_again():
    for _ in range(2):
        ss.sweep(SCENARIO, data=(X.copy(), Y), seeds=2, dry_run=True)
    assert (rows("SELECT count(*) FROM runs"), len(kept())) == ([(2,)], 1)


def test_a_link_to_a_store_shares_its_inputs():
    ss.run(SCENARIO, data=(X, Y), dry_run=True)
    Path("link.db").symlink_to("swarm-sim.db")
    ss.run(SCENARIO, data=(X, Y), dry_run=True, db="link.db")
    assert (len(kept()), kept("link.db")) == (1, [])


def test_writers_at_once_make_one_file(empty_folder):
    def keep(_):
        given = dict(data=(X, Y), partition=None, trace=None, topology=None)
        files = _inputs.KeptFiles(empty_folder / "swarm-sim.db.inputs")
        return _inputs.sections(files, **given)["data"]["path"]

    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(keep, range(16))) == {str(file.absolute()) for file in kept()}
    assert len(kept()) == 1
