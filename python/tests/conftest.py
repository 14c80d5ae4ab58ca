import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Each test has its own working folder, and so its own default store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    return tmp_path


@pytest.fixture
def write(empty_folder):
    """Writes a file of indented text, and gives its path."""

    def write(name, text):
        path = empty_folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    return write


@pytest.fixture
def python():
    """Runs another interpreter, which must end with `status`. Keywords are its environment."""

    def python(*words, status=0, **environment):
        done = subprocess.run(
            [sys.executable, *map(str, words)],
            capture_output=True,
            text=True,
            timeout=120,
            env=os.environ | environment,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return python


@pytest.fixture
def worker():
    """Starts one on loopback, and gives its address."""
    started = []

    def worker(*flags):
        words = ["-m", "swarm_sim", "worker", "--listen=127.0.0.1:0", "--json", *flags]
        started.append(
            subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE, text=True)
        )
        return next(line for line in started[-1].stdout if "127.0.0.1" in line).split('"')[3]

    yield worker
    for process in started:
        process.kill()
        process.communicate()
