"""Python's devices with groups, pools, dry runs, sweeps, resumes and `verify`."""

import gc
import itertools
import json

import numpy as np
import pytest
import swarm_sim as ss
from worlds import MEETINGS, Gossip, numbers, query, start_with


@ss.function
def median(*models):
    return np.median(models, axis=0)


class Robust(Gossip):
    def on_message(self, cx, sender, theirs):
        self.model = cx.call(median, [self.model, theirs, cx.train(self.model)])


@pytest.fixture
def built_in():
    return ss.run(MEETINGS, algorithm="gossip", db="built-in.db").digest


def test_the_digest_is_the_built_in_gossips_on_any_pool(built_in, worker):
    for pool in [{"threads": 1}, {"threads": 3}, {"threads": 0, "workers": [worker()]}]:
        assert ss.run(MEETINGS, algorithm=Gossip, **pool).digest == built_in
    assert query("SELECT sum(jobs) > 0 FROM workers WHERE run = 3 AND name LIKE '127.%'") == [(1,)]


def test_the_gpu_backend_is_in_the_package():
    runs = [ss.run(MEETINGS, algorithm=it, backend="wgpu") for it in (Gossip, "gossip")]
    assert runs[0].backend == "wgpu" and runs[0].digest == runs[1].digest


def test_a_group_in_python_exchanges_models_with_built_in_devices(built_in):
    for own, others in [(Gossip, "gossip"), ("gossip", Gossip)]:
        group = {"groups.own": {"count": 3, "algorithm": own}}
        assert ss.run(MEETINGS, algorithm=others, set=group).digest == built_in


def test_a_dry_run_has_the_messages_of_a_real_one():
    real, dry = (ss.run(MEETINGS, algorithm=Robust, dry_run=it) for it in (False, True))
    messages = (
        "SELECT sender, receiver, bits, sent_ns FROM messages WHERE run = {} ORDER BY message"
    )
    assert query(messages.format(dry.id)) == query(messages.format(real.id)) != []
    assert real.metrics and not dry.metrics


def test_a_function_gets_arrays_and_its_faults_come_back():
    @ss.function
    def broken(values):
        return {}["absent"]

    def inputs(cx):
        return [cx.tensor(it) for it in ([1, 9], [5, 0], [3, 4])]

    assert numbers(lambda cx: cx.call(median, inputs(cx))) == [3, 4]
    with pytest.raises(KeyError, match="absent") as caught:
        numbers(lambda cx: cx.call(broken, inputs(cx)[:1]))
    assert "`broken`" in caught.value.__notes__[0]
    with pytest.raises(ValueError, match="returned 2 numbers, and 3 are expected"):
        numbers(lambda cx: cx.call(median, inputs(cx), length=3))
    with pytest.raises(TypeError, match="@ss.function"):
        start_with(lambda cx: cx.call(np.median, inputs(cx)))


def test_workers_compute_a_function_once_they_have_imported_it(worker):
    local = ss.run(MEETINGS, algorithm=Robust)
    with pytest.raises(ss.BadInput, match="median.*--import"):
        ss.run(MEETINGS, algorithm=Robust, threads=0, workers=[worker()])
    remote = ss.run(MEETINGS, algorithm=Robust, threads=0, workers=[worker("--import", __file__)])
    assert remote.digest == local.digest


def test_a_callback_gets_each_evaluation_and_can_stop_the_run(built_in):
    seen = []
    whole = ss.run(MEETINGS, algorithm=Gossip, on_evaluation=seen.append)
    recorded = "SELECT mean FROM metrics WHERE run = 1 AND metric = 'loss' ORDER BY evaluation"
    assert [it.metrics["loss"] for it in seen] == pytest.approx([it for (it,) in query(recorded)])
    assert whole.digest == built_in

    stopped = ss.run(MEETINGS, algorithm=Gossip, on_evaluation=lambda it: it.sim_seconds >= 300)
    assert stopped.status == "interrupted"
    assert query("SELECT max(time_ns) FROM evaluations WHERE run = 2") == [(300 * 10**9,)]
    assert ss.resume(stopped).digest == built_in


def test_a_stored_runs_progress_counts_towards_its_stop():
    stop = {"stop.seconds": 200, "recording.checkpoint_every_steps": 1}
    ss.run(MEETINGS, algorithm=Gossip, set=stop, on_evaluation=lambda it: it.sim_seconds >= 100)
    assert 0.4 < query("SELECT progress FROM runs")[0][0] <= 0.5


class Untidy(ss.Device):
    """Leaves handles in cycles, which only the collector frees, and keeps many in private."""

    def on_start(self, cx):
        self._all = [self.model] * 300 * (cx.id % 2)

    def on_encounter(self, cx, encounter):
        cycle = [self.model * 0.5, cx.train(self.model) - self.model]
        cycle.append(cycle)
        self._all.append(cycle[0])
        cx.send(encounter.peer, cycle[:2])

    def on_message(self, cx, sender, message):
        self.model = self.model * 0.5 + message[0] + message[1]


def test_no_digest_or_replay_depends_on_the_collector():
    options = dict(algorithm=Untidy, set={"compression": {"kind": "top_k", "fraction": 0.5}})
    threshold = gc.get_threshold()
    try:
        gc.set_threshold(0)
        never = ss.run(MEETINGS, **options)
        stopped = ss.run(MEETINGS, **options, on_evaluation=lambda it: it.sim_seconds >= 400)
        gc.set_threshold(1, 1, 1000)
        always, resumed = ss.run(MEETINGS, **options), ss.resume(stopped)
    finally:
        gc.set_threshold(*threshold)
    assert never.digest == always.digest == resumed.digest
    checkpoints = [query(f"SELECT time_ns FROM checkpoints WHERE run = {it}") for it in (1, 2, 3)]
    assert checkpoints[0] == checkpoints[1] == checkpoints[2] and len(checkpoints[0]) > 2


def test_no_digest_replay_or_identity_depends_on_the_hash_seed(write, python):
    write("scenario.json", json.dumps(MEETINGS))
    write(
        "script.py",
        """
        import sys
        import swarm_sim as ss

        class Wordy(ss.Device):
            def on_encounter(self, cx, encounter):
                self.words = set("abcdefgh")
                cx.send(encounter.peer, (self.model, self.words))

            def on_message(self, cx, sender, message):
                if "a" in {"a", "b", "c", "d"}:
                    self.model = cx.train(message[0])

        if sys.argv[1] == "resume":
            print(ss.resume(1).digest)
        else:
            stop = lambda it: sys.argv[1] == "stop" and it.sim_seconds >= 300
            print(ss.run("scenario.json", algorithm=Wordy, on_evaluation=stop).digest)
        """,
    )
    steps = enumerate(["stop", "resume", "run"], 1)
    _, resumed, whole = (python("script.py", it, PYTHONHASHSEED=str(n)).stdout for n, it in steps)
    assert resumed == whole and len(whole.strip()) == 32


def scaled(factor):
    class Scaled(ss.Device):
        def on_encounter(self, cx, encounter):
            self.model = cx.train(self.model) * factor

    return Scaled


def test_a_sweep_runs_an_edited_class_anew_and_nothing_else():
    def runs_after(factor):
        variants = {"mine": {"algorithm": scaled(factor)}, "local": {"algorithm": "local"}}
        ss.sweep(MEETINGS, algorithm="gossip", variants=variants, seeds=2)
        return len(query("SELECT id FROM runs WHERE status = 'finished'"))

    assert [runs_after(factor) for factor in (0.9, 0.9, 0.8, 0.9)] == [4, 4, 6, 6]


def test_an_edited_class_cannot_resume_a_run():
    stopped = ss.run(MEETINGS, algorithm=scaled(0.9), on_evaluation=lambda it: it.number == 2)
    with pytest.raises(ss.BadInput, match="Scaled"):
        ss.resume(stopped.id, algorithm=scaled(0.8))
    assert ss.resume(stopped.id, algorithm=scaled(0.9)).status == "finished"


def test_verify_finds_a_device_that_shares_a_counter():
    counter = itertools.count(1)

    class Leaky(ss.Device):
        def on_encounter(self, cx, encounter):
            cx.set_timer(next(counter) / 1000)

    assert ss.verify(MEETINGS, algorithm=Robust)
    verdict = ss.verify(MEETINGS, algorithm=Leaky)
    assert not verdict and "on_encounter" in verdict.text


def test_an_unknown_argument_is_refused():
    with pytest.raises(TypeError, match="no argument 'seed'.*set="):
        ss.run(MEETINGS, algorithm=Gossip, seed=2)
