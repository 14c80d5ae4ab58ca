"""Signals, forks and threads. Each runs in a process of its own, which a hang would time out."""

import json
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import swarm_sim as ss
from worlds import MEETINGS, Gossip, query

PRELUDE = f"""
import gc, multiprocessing, os, signal, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
sys.path.insert(0, {str(Path(__file__).parent)!r})
import swarm_sim as ss
from worlds import MEETINGS, Gossip
"""


@pytest.fixture
def digest():
    return ss.run(MEETINGS, algorithm="gossip", db="built-in.db").digest


@pytest.fixture
def script(write, python):
    def script(text, **options):
        done = python(write("script.py", PRELUDE + textwrap.dedent(text)), **options)
        assert "panicked" not in done.stderr
        return done.stdout.split()

    return script


def test_importing_starts_no_thread_and_needs_only_numpy(script):
    printed = script(
        """
        import numpy
        ss.run(MEETINGS, algorithm=Gossip).metrics
        print(*{"pandas", "polars", "pyarrow", "torch", "matplotlib"} & set(sys.modules))
        print(len(os.listdir("/proc/self/task")), signal.getsignal(2) is signal.default_int_handler)
    """,
        OPENBLAS_NUM_THREADS="1",
    )
    assert printed == ["1", "True"]


@pytest.mark.parametrize("call, algorithm", [("run", "'gossip'"), ("sweep", "Gossip")])
def test_ctrl_c_raises_and_leaves_a_run_that_resumes(write, call, algorithm):
    scenario = {**MEETINGS, "trace": {**MEETINGS["trace"], "encounters": 2000, "span_seconds": 2e4}}
    write("scenario.json", json.dumps(scenario | {"recording": {"checkpoint_every_steps": 500}}))
    text = f"""
        def interrupt():
            while not list(__import__("pathlib").Path().glob("swarm-sim.db.checkpoints/*/*")):
                time.sleep(0.002)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt).start()
        ss.{call}("scenario.json", algorithm={algorithm})
    """
    path = write("script.py", PRELUDE + textwrap.dedent(text))
    done = subprocess.run([sys.executable, path], capture_output=True, text=True, timeout=120)
    assert done.returncode == -signal.SIGINT and "KeyboardInterrupt" in done.stderr, done.stderr
    assert query("SELECT status FROM runs") == [("interrupted",)]
    whole = ss.start("scenario.json", algorithm="gossip").finish()
    assert ss.resume(algorithm=Gossip).digest == whole.digest


def test_ctrl_c_reaches_a_hook_that_never_ends(script, digest):
    printed = script("""
        class Stuck(Gossip):
            def on_encounter(self, cx, encounter):
                if encounter.index == 30 and not os.path.exists("freed"):
                    signal.alarm(1)
                    while True:
                        pass
                super().on_encounter(cx, encounter)

        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            ss.run(MEETINGS, algorithm=Stuck)
        except KeyboardInterrupt:
            open("freed", "w").close()
            print(ss.resume().digest)
    """)
    assert printed == [digest]


def test_runs_at_once_and_within_a_hook_do_not_disturb_each_other(script, digest):
    printed = script("""
        class Nesting(Gossip):
            def on_start(self, cx):
                if cx.id == 0:
                    print(ss.run(MEETINGS, algorithm=Gossip).digest)

        with ThreadPoolExecutor(3) as pool:
            runs = pool.map(lambda it: ss.run(MEETINGS, algorithm=it), [Gossip, Nesting, Gossip])
        print(*(run.digest for run in runs))
    """)
    assert printed == [digest] * 4


def test_another_thread_can_free_handles_but_not_use_them(script, digest):
    printed = script("""
        pool = ThreadPoolExecutor(1)

        class Sharing(Gossip):
            def on_message(self, cx, sender, theirs):
                box = [theirs]
                del theirs
                for misuse in (lambda: box[0] + 1, lambda: cx.id):
                    assert isinstance(pool.submit(misuse).exception(), RuntimeError)
                super().on_message(cx, sender, box[0])
                pool.submit(box.clear).result()

        print(ss.run(MEETINGS, algorithm=Sharing).digest)
        runs = [ss.start(MEETINGS, algorithm=Gossip)]
        assert isinstance(pool.submit(runs[0].step).exception(), RuntimeError)
        pool.submit(runs.clear).result()
        unfinished = ss.start(MEETINGS, algorithm=Gossip)
    """)
    assert printed == [digest]


def test_children_that_are_forked_after_a_run_can_run(script, digest):
    printed = script("""
        def digest(_):
            return ss.run(MEETINGS, algorithm=Gossip).digest

        print(digest(0))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map(digest, range(2)))
    """)
    assert printed == [digest] * 3


def test_a_child_that_is_forked_during_a_run_is_refused_and_harms_nothing(script, digest):
    printed = script("""
        class Forking(Gossip):
            def on_encounter(self, cx, encounter):
                if encounter.index == 30 and cx.id < encounter.peer:
                    if os.fork() == 0:
                        try:
                            ss.run(MEETINGS, algorithm=Gossip)
                        except ss.Failed as error:
                            print("spawn" in str(error), flush=True)
                        return
                    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
                super().on_encounter(cx, encounter)

        print(ss.run(MEETINGS, algorithm=Forking).digest)
    """)
    assert printed == ["True", "1", digest]


def test_a_daemon_threads_run_does_not_spoil_the_exit(script):
    printed = script("""
        has_begun = threading.Event()

        class Endless(Gossip):
            def on_timer(self, cx, tag):
                has_begun.set()
                cx.set_timer(1e-6)

            def on_start(self, cx):
                cx.set_timer(0)

        threading.Thread(target=lambda: ss.run(MEETINGS, algorithm=Endless), daemon=True).start()
        print(has_begun.wait())
    """)
    assert printed == ["True"]
