"""A run's tables, against the store as the sqlite3 module reads it, and the command's exports."""

import math
import os
import signal
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import swarm_sim as ss
from recorded import FEDAVG, command
from worlds import MEETINGS, PAIR, Gossip, query

NAMES = "scores metrics messages encounters states usage logs devices presence".split()


class Diarist(Gossip):
    """Its state is long enough to be stored in parts."""

    def on_start(self, cx):
        self.motto, self.met = "tell everyone " * 20, 0

    def on_encounter(self, cx, encounter):
        super().on_encounter(cx, encounter)
        self.met += 1
        cx.log("met", self.met)


def label(column):
    return f"(SELECT label FROM devices AS named WHERE named.device = own.{column})"


def rows(table):
    return [tuple(row.values()) for row in pa.table(table).to_pylist()]


def fill(statement, count):
    """Adds rows for each `n` below `count`, far faster than a run would."""
    numbers = "WITH RECURSIVE each (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM each LIMIT ?) "
    with closing(sqlite3.connect("swarm-sim.db")) as connection, connection:
        connection.execute(f"{numbers} {statement} FROM each", [count])


@pytest.mark.parametrize("scenario", [{**MEETINGS, "algorithm": Diarist}, FEDAVG])
def test_the_tables_hold_the_stores_rows_with_seconds_and_labels(scenario):
    run, device = ss.run(scenario), label("device")
    expected = {
        "scores": f"evaluation, time_ns / 1e9, encounter_index, round, {device}, 'test', NULL, "
        "metric, score FROM scores AS own JOIN evaluations USING (evaluation) "
        "ORDER BY 1, own.device, metric",
        "messages": f"message, encounter, {label('sender')}, {label('receiver')}, kind, bits / 8, "
        "bits, sent_ns / 1e9, ended_ns / 1e9, delivered FROM messages AS own ORDER BY message",
        "encounters": f"encounter, {label('device_a')}, {label('device_b')}, start_ns / 1e9, "
        "duration_ns / 1e9, missed_a, missed_b FROM encounters AS own ORDER BY encounter",
        "states": f"change, time_ns / 1e9, encounter_index, {device}, cause, busy_ns / 1e9, model, "
        "train_steps, state, beacon FROM states AS own ORDER BY change",
    }
    for name, sql in expected.items():
        assert rows(run.table(name)) == query(f"SELECT {sql}"), name
    assert len(rows(run.table("messages"))) == run.summary["messages"]["sent"] > 0

    command("export 1 --metrics metrics.csv --usage usage.csv --logs logs.csv")
    for name in ("metrics", "usage", "logs"):
        ours = run.table(name).to_pandas()
        types = ours.dtypes.to_dict()
        exported = pd.read_csv(f"{name}.csv", dtype=types)
        pd.testing.assert_frame_equal(ours[exported.columns], exported)


def test_a_small_run_has_the_rows_that_one_counts_by_hand(write):
    write("trace.csv", "a,b,start,duration\nann,bob,0,10\nbob,cy,20,5\n")
    write("on.csv", "device,start,end\nann,0,15\n")
    sections = {"trace": {"path": "trace.csv"}, "churn": {"path": "on.csv"}}
    run = ss.run({**MEETINGS, **sections}, algorithm=Diarist)
    assert rows(run.table("encounters")) == [
        (0, "ann", "bob", 0, 10, False, False),
        (1, "bob", "cy", 20, 5, False, False),
    ]
    # Eight floats each.
    assert [(it["sender"], it["receiver"], it["bytes"]) for it in run.table("messages")] == [
        (*pair, 32) for pair in [("ann", "bob"), ("bob", "ann"), ("bob", "cy"), ("cy", "bob")]
    ]
    logged = [
        (0, "ann", "met", 1),
        (0, "bob", "met", 1),
        (20, "bob", "met", 2),
        (20, "cy", "met", 1),
    ]
    assert rows(run.table("logs")) == logged
    assert rows(run.table("presence")) == [("ann", 15, "gone")]
    devices = pl.DataFrame(run.table("devices"))
    assert (devices["samples"].sum(), devices["is_server"].any()) == (80, False)
    assert [it["is_server"] for it in ss.run(FEDAVG).table("devices")] == [False] * 3 + [True]


def test_every_consumer_gets_the_same_types_from_every_run_and_the_same_rows():
    runs = [ss.run(MEETINGS, algorithm=Diarist), ss.run(FEDAVG), ss.run(FEDAVG, dry_run=True)]
    assert rows(runs[2].table("scores")) == []
    for name in NAMES:
        tables = [run.table(name) for run in runs]
        assert len({pa.table(it).schema for it in tables}) == 1
        assert len({str(it.to_pandas().dtypes.to_dict()) for it in tables}) == 1
        for table in tables:
            expected = pa.table(table)
            assert list(table) == pl.DataFrame(table).to_dicts() == expected.to_pylist()
            assert pa.Table.from_pandas(table.to_pandas(), expected.schema).equals(expected)
            assert pd.DataFrame.from_arrow(table).shape == expected.shape


def test_a_run_without_history_says_so_and_gives_no_empty_table():
    run = ss.run(MEETINGS, algorithm=Gossip, set={"recording.history": False})
    for name in ("messages", "encounters"):
        with pytest.raises(ss.BadInput, match="recording.history"):
            run.table(name)
    assert sorted(row["device"] for row in run.table("states")) == sorted(run.devices)


def test_long_tables_come_in_batches_that_lose_and_repeat_nothing():
    run = ss.run(PAIR, algorithm=Gossip, dry_run=True)
    fill("INSERT INTO evaluations SELECT 1, n, n, 0, NULL, 0, 0, 0, 0", 6000)
    # Three to a device, so that a batch's end falls among them.
    fill("INSERT INTO scores SELECT 1, n / 6, n / 3 % 2, 'm' || (n % 3), n", 36000)
    batches = list(pa.RecordBatchReader.from_stream(run.table("scores")))
    assert len(batches) == 2
    assert pa.Table.from_batches(batches)["score"].to_pylist() == list(range(36000))

    first = len(rows(run.table("states")))
    changes = f"SELECT 1, (n + 32000) >> 15, n % 2, n + 32000, 0, 0, 0, NULL, {first}, 0"
    fill(f"INSERT INTO state_rows {changes}, printf('%.50000c', 'x'), NULL", 1000)
    fill("REPLACE INTO blocks SELECT 1, n, iif(n, 32999, 32767), 0, 0", 2)
    batches = list(pa.RecordBatchReader.from_stream(run.table("states")))
    assert len(batches) == 3 and max(batch.nbytes for batch in batches) < 34 << 20
    assert pa.Table.from_batches(batches)["change"].to_pylist()[first:] == list(range(32000, 33000))


def test_a_half_read_stream_holds_up_no_writer_and_does_not_end_quietly_with_its_run():
    run = ss.run(PAIR, algorithm=Gossip)
    fill("INSERT INTO logs SELECT 1, n, 0, n, 'x', NULL", 33000)
    stream = pa.RecordBatchReader.from_stream(run.table("logs"))
    assert math.isnan(stream.read_next_batch()["value"][0].as_py())
    assert ss.run(FEDAVG).id == 2
    command("delete 1")
    with pytest.raises(pa.ArrowException, match='has no run "1"'):
        stream.read_all()


def test_many_threads_read_one_table_at_once():
    table = ss.run(FEDAVG).table("messages")
    streams = [pa.RecordBatchReader.from_stream(table) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        counts = [*pool.map(lambda it: it.read_all().num_rows, streams)]
        counts += pool.map(lambda it: it(table).shape[0], [pl.DataFrame, ss.Table.to_pandas])
    # Three devices, there and back, in four rounds.
    assert counts == [24] * 6


@pytest.mark.parametrize("consume", [ss.Table.to_pandas, pa.table])
def test_ctrl_c_ends_the_reading_of_a_long_table(consume):
    run = ss.run(PAIR, algorithm=Gossip)
    fill("INSERT INTO logs SELECT 1, n, 0, n, 'x', n", 600_000)
    # A shell's background job starts with it ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    ends, press = [], threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        try:
            press.start()
            consume(run.table("logs"))
        except pa.ArrowException as error:
            # All that an Arrow stream can pass on is a text. Ctrl-C follows it.
            ends.append(error)
            time.sleep(1)
        else:
            ends.append("whole")
            time.sleep(1)
    assert "whole" not in ends
