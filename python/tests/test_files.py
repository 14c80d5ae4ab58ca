"""Scenarios that name a class in a file, through the command."""

import json

import pytest
import swarm_sim as ss
from worlds import MEETINGS, query

MINE = """
    from dataclasses import dataclass
    from pathlib import Path
    import swarm_sim as ss
    from neighbour import merged

    Path("imported").touch()

    @ss.function
    def same(model):
        return model

    class Gossip(ss.Device):
        @dataclass
        class Settings:
            fails: bool = False

        def on_encounter(self, cx, encounter):
            print("talking")
            cx.send(encounter.peer, self.model)

        def on_message(self, cx, sender, theirs):
            assert not cx.settings.fails, "it was asked to"
            self.model = cx.call(same, [cx.train(merged(self.model, theirs))])
"""
NEIGHBOUR = "import swarm_sim as ss\ndef merged(a, b): return ss.mean([a, b])\n"


@pytest.fixture
def command(write, python):
    write("idea/mine.py", MINE)
    write("idea/neighbour.py", NEIGHBOUR)
    write("idea/scenario.json", json.dumps({**MEETINGS, "algorithm": {"kind": "mine.py:Gossip"}}))
    return lambda line, status=0: python("-m", "swarm_sim", *line.split(), status=status)


def test_the_command_and_the_module_run_it_alike(command):
    done = command("run idea/scenario.json --json")
    assert "talking" in done.stderr
    own, built_in = ss.run("idea/scenario.json"), ss.run(MEETINGS, algorithm="gossip")
    assert json.loads(done.stdout)["digest"] == own.digest
    assert own.metrics == built_in.metrics
    command("verify idea/scenario.json")


def test_reading_a_store_imports_nothing(command, tmp_path):
    command("run idea/scenario.json --set recording=null")
    (tmp_path / "imported").unlink()
    for line in ["runs", "report 1", "state 1 --device 2 --at 9", "merge swarm-sim.db --db b.db"]:
        command(line)
    export = "export 1 --device 2 --at 25 --model model.safetensors"
    assert "--import" in command(export, status=1).stderr
    assert ss.open("swarm-sim.db").run(1).metrics
    assert not (tmp_path / "imported").exists()
    command(f"{export} --import idea/mine.py")


def test_a_sweep_sees_an_edit_in_what_the_file_imports_but_not_a_comment(command, write):
    def runs_with(neighbour):
        write("idea/neighbour.py", neighbour)
        command("sweep idea/scenario.json")
        return len(query("SELECT id FROM runs"))

    edits = [NEIGHBOUR, f"# A remark.\n{NEIGHBOUR}", NEIGHBOUR.replace("[a, b]", "[a, b, b]")]
    assert [runs_with(it) for it in edits] == [1, 1, 2]


def test_the_command_resumes_what_the_module_began(command):
    stopped = ss.run("idea/scenario.json", on_evaluation=lambda it: it.number == 3)
    resumed = json.loads(command(f"resume {stopped.id} --json").stdout)
    assert resumed["digest"] == ss.run("idea/scenario.json").digest


@pytest.mark.parametrize(
    "change, status, texts",
    [
        ("algorithm.fails=true", 1, ["it was asked to", "mine.py", "device", "encounter"]),
        ("algorithm.fail=true", 2, ["algorithm.fail", "fails"]),
        ("algorithm.kind=idea/mine.py:Gosip", 2, ["no device Gosip", "it has Gossip"]),
        ("algorithm.kind=idea/mine.py", 2, ["names no class"]),
        ("algorithm.kind=absent.py:Gossip", 2, ["cannot read", "absent.py"]),
    ],
)
def test_a_fault_is_reported_with_its_place(command, change, status, texts):
    said = command(f"run idea/scenario.json --set {change}", status=status).stderr
    assert all(text in said for text in texts) and "panicked" not in said, said
