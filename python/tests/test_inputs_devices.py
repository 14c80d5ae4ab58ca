"""Partitions, traces and topologies from memory."""

import collections
import datetime
import re

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import swarm_sim as ss
import torch
from inputs import COLUMNS, SCENARIO, X, Y, digest, kept, rows, shares
from torch.utils.data import TensorDataset, random_split

DATA = ss.Data((X, Y), (X, Y))
HEADER = ["device_a", "device_b", "start", "duration"]
ENCOUNTERS = [("ann", "bob", 0, 40), ("bob", "cy", 12.5, 20), ("ann", "cy", 3600.25, 0.001)]
TRACE = pd.DataFrame(ENCOUNTERS, columns=HEADER)
ODD_NAMES = [
    "a,b",
    'say "hi"',
    "東京",
    "007",
    "7",
    "1.5",
    "-3",
    "=1+1",
    "'=x",
    "# a",
    "a;b;c;d;e",
    "NA",
]
ROUNDS = {"kind": "d-psgd", "rounds": 2}


def refused(text, **sections):
    with pytest.raises(ss.BadInput, match=re.escape(text)) as caught:
        ss.check(SCENARIO, **sections)
    assert not re.search(r"[0-9a-f]{32}", str(caught.value))


def encounters(trace, **sections):
    run = ss.run(SCENARIO, trace=trace, dry_run=True, **sections)
    return rows(
        "SELECT a.label, b.label, start_ns, duration_ns FROM encounters AS e "
        "JOIN devices AS a ON (a.run, a.device) = (e.run, device_a) "
        "JOIN devices AS b ON (b.run, b.device) = (e.run, device_b) "
        f"WHERE e.run = {run.id} ORDER BY encounter"
    )


def links(graph):
    """Each device's label, and the pairs between which messages went."""
    labels = list(shares(topology=graph, algorithm=ROUNDS))
    pairs = rows("SELECT sender, receiver FROM messages WHERE run = (SELECT max(id) FROM runs)")
    return labels, {frozenset((labels[a], labels[b])) for a, b in pairs}


@pytest.mark.parametrize(
    "lists",
    [
        [[5, 0], [], [39, 1, 2]],
        (np.array([5, 0], ">u2"), np.array([]), torch.tensor([39, 1, 2])),
        {2: {1, 2, 39}, 0.0: range(0, 6, 5)},
        {"0": pd.Series([0.0, 5.0]), "2": pl.Series([1, 2, 39])},
        pd.Series([[1, 2, 39], [0, 5]], index=[2, 0]),
    ],
)
def test_each_device_gets_its_list(lists):
    assert shares(data=DATA, partition=lists) == {"0": [0, 5], "1": [], "2": [1, 2, 39]}


def test_lists_go_to_the_devices_in_order_whatever_their_labels():
    held = shares(data=DATA, partition=[[0], [1], [2]], trace=[(1, 2, 0, 1), (2, 10, 1, 1)])
    assert held == {"1": [0], "2": [1], "10": [2]}


def test_a_device_may_be_called_kind():
    held = shares(data=DATA, partition={"kind": [1], "x": [2]}, trace=[("kind", "x", 0, 1)])
    assert held == {"kind": [1], "x": [2]}


def test_subsets_give_their_indices():
    whole = TensorDataset(torch.tensor(X), torch.tensor(Y))
    parts = random_split(whole, [10, 10, 20])
    held = shares(data=ss.Data(whole, whole), partition=parts)
    assert list(held.values()) == [sorted(part.indices) for part in parts]
    refused("partition[0]: this Subset is not of", data=DATA, partition=parts)


def test_an_owner_column_gives_the_digest_of_the_csv_file():
    frame = pd.DataFrame(COLUMNS | {"clinic": np.arange(40) % 3})
    frame.to_csv("plain.csv", index=False)
    file = {"dataset": "table", "path": "plain.csv", "target": "label", "ignore": ["clinic"]}
    expected = digest(data=file, partition={"kind": "column", "column": "clinic"})
    assert digest(data=ss.Data(frame, owner="clinic")) == expected
    assert digest(data=ss.Data(frame.set_index("clinic"), owner="clinic")) == expected
    assert digest(data=ss.Data((X, Y), owner=frame.clinic.astype(float))) == expected
    assert digest(data=(X, Y), partition=frame.groupby("clinic").indices) == expected


def test_an_index_may_repeat_only_with_replacement():
    lists = [[0, 1], [1, 2], [3]]
    refused("partition: sample 1 is listed twice", data=DATA, partition=lists)
    held = shares(data=DATA, partition=lists, set={"partition.with_replacement": True})
    assert list(held.values()) == lists


def test_new_data_is_divided_by_the_scenarios_partition():
    ss.run(SCENARIO | {"partition": {"kind": "blocks"}}, data=ss.Data((X[:6], Y[:6]), (X, Y)))
    assert rows("SELECT samples FROM devices") == [("[0,1]",), ("[2,3]",), ("[4,5]",)]


def test_names_and_paths_stand_for_their_sections(write):
    write("ids.json", "[[0], [1], [2]]")
    write("links.txt", "0 1\n1 2\n")
    assert shares(data=DATA, partition="ids.json") == {"0": [0], "1": [1], "2": [2]}
    assert links("links.txt")[1] == {frozenset("01"), frozenset("12")}
    by_name = digest(data="digits", partition="blocks")
    assert by_name == digest(data={"dataset": "digits"}, partition={"kind": "blocks"})


SHUFFLED = pd.DataFrame(COLUMNS)[::-1]


@pytest.mark.parametrize(
    "text, data, partition",
    [
        ("partition[1]: there is no sample 40; give positions", DATA, [[0], [40]]),
        ("partition['a']: there is no sample -1", DATA, {"a": [-1]}),
        ("there is no sample 0.5", DATA, [[0.5]]),
        ("partition: there is no sample 60", None, [[60]]),
        ("this is a mask", DATA, [Y == 0, Y == 1]),
        ("these are no indices", DATA, [["0"]]),
        ("these are no indices", DATA, [[0, None]]),
        ("owner=", DATA, Y),
        ("no device gets any sample", DATA, [[], []]),
        ("no device gets any sample", DATA, []),
        ("1 and '1' would be one device", DATA, {1: [0], "1": [1]}),
        ("give groupby(…).indices", SHUFFLED, SHUFFLED.groupby("label").groups),
        ("the data has owners", ss.Data((X, Y), owner=Y), "iid"),
        ("data.owner, row 1: the owner is missing", ss.Data((X, Y), owner=[0, None] * 20), None),
        ("has lost its last digits", ss.Data((X, Y), owner=Y + 1e17), None),
    ],
)
def test_a_bad_partition_is_refused(text, data, partition):
    refused(text, data=data, partition=partition)


def as_times(zone=None):
    # In Berlin, the clocks go back within the hour.
    first = pd.Timestamp("2024-10-27 00:30", tz="UTC").tz_convert(zone)
    start, duration = (pd.to_timedelta(TRACE[it], unit="s") for it in ("start", "duration"))
    return TRACE.assign(start=first + start, duration=duration)


def as_parquet():
    as_times("Europe/Berlin").set_index("start").to_parquet("trace.parquet")
    return "trace.parquet"


TRACES = {
    "tuples": lambda: ENCOUNTERS,
    "generator": lambda: iter(ENCOUNTERS),
    "dicts": lambda: TRACE.to_dict("records"),
    "named tuples": lambda: [
        collections.namedtuple("Row", "duration start u v")(*row[::-1]) for row in ENCOUNTERS
    ],
    "columns": lambda: TRACE.to_dict("list"),
    "pandas": lambda: TRACE,
    "pandas in another order": lambda: TRACE[::-1],
    "categories": lambda: TRACE.astype({"device_a": "category", "duration": "float32"}),
    "ends": lambda: TRACE.assign(end=TRACE.start + TRACE.duration).drop(columns="duration"),
    "times": as_times,
    "times in a zone": lambda: as_times("Europe/Berlin"),
    "times as the index": lambda: as_times().set_index("start").rename_axis(None),
    "spans": lambda: as_times().assign(start=pd.to_timedelta(TRACE.start, unit="s")),
    "spans named for another unit": lambda: as_times().rename(columns={"duration": "duration_ms"}),
    "Python's times": lambda: pa.table(as_times("Europe/Berlin")).to_pylist(),
    "polars": lambda: pl.from_pandas(as_times("Europe/Berlin")),
    "Arrow": lambda: pa.table(as_times("Europe/Berlin")),
    "Parquet": as_parquet,
}


@pytest.mark.parametrize("container", TRACES)
def test_every_container_gives_the_same_encounters(container):
    assert encounters(TRACES[container]()) == [
        ("ann", "bob", 0, 40_000_000_000),
        ("bob", "cy", 12_500_000_000, 20_000_000_000),
        ("ann", "cy", 3_600_250_000_000, 1_000_000),
    ]


def test_a_trace_gives_the_digest_of_its_file():
    TRACE.to_csv("plain.csv", index=False)
    assert digest(trace=TRACE) == digest(trace="plain.csv") != digest(trace=TRACE[:2])


def test_times_keep_their_nanoseconds():
    start = pd.to_datetime([1_700_000_000_000_000_001, 1_700_000_000_000_000_004])
    trace = {"a": [0, 1], "b": [1, 2], "start": start, "duration": pd.to_timedelta([7, 9])}
    assert encounters(trace) == [("0", "1", 0, 7), ("1", "2", 3, 9)]


def test_floats_are_rounded_to_nanoseconds():
    trace = [(0, 1, 0.0, 1e-05), (0, 1, 0.1 + 0.2, 1.18), (0, 1, 1.234, 1 / 3)]
    found = [it[2:] for it in encounters(trace)]
    assert found == [(0, 10_000), (300_000_000, 1_180_000_000), (1_234_000_000, 333_333_333)]


def test_a_span_is_not_scaled_by_the_unit_of_the_numbers():
    trace = [(0, 1, start, datetime.timedelta(seconds=2)) for start in (0, 5000)]
    found = encounters(trace, set={"trace.time_unit": "milliseconds"})
    assert found == [("0", "1", 0, 2 * 10**9), ("0", "1", 5 * 10**9, 2 * 10**9)]


def test_other_layouts_and_names_are_read_as_in_a_file():
    sightings = pd.DataFrame({"t": [20, 40, 100], "Wearer": [1, 1, 1], "Seen": [2.0, 2.0, 2.0]})
    columns = {"trace.columns": {"device_a": "Wearer", "device_b": "Seen"}}
    found = encounters(sightings, set=columns)
    assert found == [("1", "2", 0, 40 * 10**9), ("1", "2", 80 * 10**9, 20 * 10**9)]


@pytest.mark.parametrize("source", ["trace", "topology"])
def test_odd_names_stay_as_they_are_and_find_their_owners(source):
    pairs = list(zip(ODD_NAMES, ODD_NAMES[1:]))
    given = [(*pair, 0, 1) for pair in pairs] if source == "trace" else nx.Graph(pairs)
    data = ss.Data((X[:12], Y[:12]), (X, Y), owner=ODD_NAMES)
    of_trace = {"algorithm": "gossip", "set": {"trace.negative_labels": "devices"}}
    held = shares(
        data=data, **of_trace if source == "trace" else {"algorithm": ROUNDS}, **{source: given}
    )
    assert held == {name: [at] for at, name in enumerate(ODD_NAMES)}
    assert not any('"=' in file.read_text() for file in kept() if file.suffix == ".csv")


def test_large_numbers_name_different_devices():
    large = 2**62
    assert encounters([(large, large + 1, 0, 1.5)])[0][:2] == (str(large), str(large + 1))


NAIVE, AWARE = datetime.datetime(2024, 1, 1), datetime.datetime.now(datetime.timezone.utc)


@pytest.mark.parametrize(
    "text, trace",
    [
        ("trace, row 2: the duration", TRACE.assign(duration=[1, 2, -3])),
        ("trace, row 1: the start is missing", TRACE.assign(start=[0, np.nan, 2])),
        ("trace, row 0: the start is missing", as_times().assign(start=[pd.NaT, NAIVE, NAIVE])),
        ("trace, row 1: a device is missing", TRACE.assign(device_a=["x", None, "y"])),
        ("trace, row 1: (0, 1, 2) is no encounter", [(0, 1, 0, 1), (0, 1, 2)]),
        ("row 1: some times have a time zone", [(0, 1, NAIVE, 1), (0, 1, AWARE, 1)]),
        ("'ann ' has space around it", [("ann", "ann ", 0, 1)]),
        ("'7' and '7.0' would be read as one", [("7", "x", 0, 1), ("7.0", "x", 0, 1)]),
        ("the columns have no names", pd.DataFrame(ENCOUNTERS)),
        ("row 0: the span is over 253 years", [(0, 1, 0, datetime.timedelta(days=200_000))]),
        ("has no encounters", []),
        ("int is no trace", 3),
    ],
)
def test_a_bad_trace_is_refused_with_its_row(text, trace):
    refused(text, trace=trace)


def test_a_trace_and_a_topology_replace_each_other():
    ring = {**SCENARIO, "topology": {"kind": "ring", "devices": 5}}
    del ring["trace"]
    assert ss.start(ring, trace=TRACE, threads=1).finish().digest == digest(trace=TRACE)[0]
    assert links(nx.path_graph(2))[0] == ["0", "1"]
    refused("cannot go with a trace", trace=TRACE, topology=nx.path_graph(2))


@pytest.mark.parametrize(
    "graph, section",
    [
        (nx.cycle_graph(12), {"kind": "ring", "devices": 12}),
        (nx.cycle_graph(12).to_directed(), {"kind": "ring", "devices": 12}),
        (nx.MultiGraph(nx.path_graph(np.arange(4.0))), {"kind": "line", "devices": 4}),
        (nx.grid_2d_graph(2, 11), {"kind": "grid", "rows": 2, "columns": 11}),
    ],
)
def test_a_graph_gives_the_digest_of_the_built_in_shape(graph, section):
    assert digest(topology=graph, algorithm=ROUNDS) == digest(topology=section, algorithm=ROUNDS)


@pytest.mark.parametrize("nodes", ["0123", "abcd", "1234"])
def test_isolated_nodes_are_devices(nodes):
    graph = nx.empty_graph(nodes)
    assert links(graph) == (list(nodes), set())
    graph.add_edge(nodes[1], nodes[2])
    assert links(graph) == (list(nodes), {frozenset(nodes[1:3])})


def test_loops_and_weights_are_warned_of(caplog):
    graph = nx.Graph()
    graph.add_weighted_edges_from([("a", "b", 0.5), ("b", "c", 0), ("c", "c", 1), ("c", "a", 1)])
    assert links(graph)[1] == {frozenset("ab"), frozenset("ac")}
    assert "dropped 1 edge(s) from a node to itself" in caplog.text
    assert "those of 1 edge(s) are unused" in caplog.text


@pytest.mark.parametrize(
    "text, graph",
    [
        ("from 0 to 1 and none back", nx.DiGraph([(0, 1)])),
        ("several edges join 0 and 1", nx.MultiGraph([(0, 1), (1, 0)])),
        ("1 and '1' would be one device", nx.Graph([(1, "1")])),
        ("'1.0' would be read as a number", nx.Graph([("1.0", "x")])),
        ("nan stands for a missing device", nx.Graph([(float("nan"), 1)])),
        ("object cannot name a device", nx.Graph([(object(), 1)])),
        ("has a line break", nx.Graph([("a\nb", 1)])),
        ("the graph has no nodes", nx.Graph()),
        ("ndarray is no topology", np.eye(3)),
    ],
)
def test_a_bad_graph_is_refused(text, graph):
    refused(text, topology=graph)
