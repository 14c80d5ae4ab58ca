"""`swarm-sim new --python`, tried by typing what it prints."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest


def shell(script, folder="."):
    """`python` is this interpreter, and pip has no index to ask."""
    script = f'set -e\npython() {{ {shlex.quote(sys.executable)} "$@"; }}\n{script}'
    environment = os.environ | {"PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    return subprocess.run(
        ["bash", "-c", script], cwd=folder, env=environment, capture_output=True, text=True
    )


def new(*words):
    return shell(shlex.join(["python", "-m", "swarm_sim", "new", "--python", *words]))


def succeeded(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def shorten(folder):
    trace = Path(folder, "trace.csv")
    trace.write_text("".join(trace.read_text().splitlines(keepends=True)[:40]))


def test_the_printed_steps_run_the_device_and_pass_its_test():
    folder = "-1st idea's $HOME:é.py"
    steps = succeeded(new("--", folder)).partition("Next:\n")[2]
    shorten(folder)
    printed = succeeded(shell(steps))
    assert "Run 1 finished" in printed
    assert "1 passed" in printed
    state = succeeded(shell("python -m swarm_sim state 1 --device 0 --json", folder))
    assert '"models_received"' in state


def test_the_readmes_commands_and_code_work():
    succeeded(new("idea"))
    shorten("idea")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", Path("idea/README.md").read_text(), re.DOTALL))
    printed = succeeded(shell(blocks["sh"], "idea"))
    assert "mine" in printed and "gossip" in printed
    accuracy = succeeded(shell(f"python -c {shlex.quote(blocks['python'])}", "idea"))
    assert 0.1 < float(accuracy) < 1


@pytest.mark.parametrize("name", ["numpy", "swarm_sim"])
def test_a_folder_with_a_modules_name_hides_no_module(name):
    succeeded(new(name))
    checked = succeeded(shell(f"python -m swarm_sim check {name}/scenario.json --json"))
    assert json.loads(checked)["devices"] == 24


def test_an_empty_folder_is_filled_with_the_files_that_are_reported():
    Path("empty").mkdir()
    reported = json.loads(succeeded(new("empty", "--json")))["files"]
    assert sorted(reported) == sorted(os.listdir("empty"))


@pytest.mark.parametrize("name", ["taken", "taken/mine.py"])
def test_nothing_is_overwritten(name):
    Path("taken").mkdir()
    Path("taken/mine.py").write_text("# Mine.")
    done = new(name)
    assert done.returncode == 2
    assert "name a new one" in done.stderr
    assert os.listdir("taken") == ["mine.py"]
    assert Path("taken/mine.py").read_text() == "# Mine."
