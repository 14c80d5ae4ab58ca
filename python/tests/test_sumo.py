"""Traces that SUMO itself writes, against a script that compares every pair at every step."""

import itertools
import math
import subprocess
import sys
import xml.etree.ElementTree as tree
from pathlib import Path

import pytest
import sumo
import swarm_sim as ss

HOME = Path(sumo.SUMO_HOME)
RANGE = 80
# A grid of streets near Berlin, so that SUMO can write degrees too.
PLACES = list(itertools.product(range(4), repeat=2))
NODES = "".join(
    f'<node id="{x}{y}" x="{13.4 + 0.003 * x}" y="{52.5 + 0.002 * y}"/>' for x, y in PLACES
)
EDGES = "".join(
    f'<edge id="{x}{y}-{u}{v}" from="{x}{y}" to="{u}{v}"/>'
    for (x, y), (u, v) in itertools.permutations(PLACES, 2)
    if abs(x - u) + abs(y - v) == 1
)


def call(tool, words):
    start = [sys.executable, HOME / "tools" / tool] if ".py" in tool else [HOME / "bin" / tool]
    subprocess.run([*start, *words.split()], check=True, capture_output=True)


@pytest.fixture
def drive(write):
    write("nodes.xml", f"<nodes>{NODES}</nodes>")
    write("edges.xml", f"<edges>{EDGES}</edges>")
    call("netconvert", "-n nodes.xml -e edges.xml --proj.utm -o net.xml")
    call("randomTrips.py", "-n net.xml --end 150 --period 5 --intermediate 1 --seed 1 -o trips.xml")

    def drive(name, options=""):
        call("sumo", f"-n net.xml -r trips.xml --end 200 --fcd-output {name} {options}")
        return name

    return drive


def haversine(one, other):
    (east, north), (other_east, other_north) = (map(math.radians, it) for it in (one, other))
    across = math.cos(north) * math.cos(other_north) * math.sin((east - other_east) / 2) ** 2
    return 2 * 6_371_008.8 * math.asin(math.sqrt(math.sin((north - other_north) / 2) ** 2 + across))


def brute_force(path, apart=math.dist):
    since, found = {}, []
    for step in tree.parse(path).getroot():
        now = float(step.get("time"))
        at = {int(it.get("id")): (float(it.get("x")), float(it.get("y"))) for it in step}
        near = {
            (a, b) for a, b in itertools.combinations(sorted(at), 2) if apart(at[a], at[b]) <= RANGE
        }
        found += [(since.pop(pair), *pair, now) for pair in set(since) - near]
        since |= {pair: now for pair in near - set(since)}
    found += [(start, *pair, now) for pair, start in since.items()]
    first = min(found)[0]
    return sorted((start - first, a, b, end - first) for start, a, b, end in found)


def run_on(path, **keys):
    trace = {"path": path, "range_meters": RANGE, **keys}
    return ss.run("local-digits", trace=trace, set={"training.steps": 1})


def ours(path, **keys):
    rows = run_on(path, **keys).table("encounters").to_pandas()
    ends = rows.start_seconds + rows.duration_seconds
    return sorted(zip(rows.start_seconds, map(int, rows.device_a), map(int, rows.device_b), ends))


def test_meters_and_degrees_give_what_comparing_every_pair_gives(drive):
    expected = brute_force(drive("meters.xml"))
    assert len(expected) > 100
    assert ours("meters.xml") == expected
    assert ours(drive("meters.xml.gz", "--human-readable-time")) == expected
    assert ours(drive("meters.csv")) == expected
    assert ours(drive("degrees.xml", "--fcd-output.geo")) == brute_force("degrees.xml", haversine)


def test_sparse_samples_and_the_export_to_ns2_come_close_to_every_step(drive):
    def seconds(encounters):
        return sum(end - start for start, _, _, end in encounters)

    expected = brute_force(drive("all.xml"))
    sparse = drive("sparse.xml", "--device.fcd.period 10")
    call("traceExporter.py", "--fcd-input all.xml --ns2mobility-output moves.tcl")
    assert len(ours(sparse, interpolate=False)) < len(ours(sparse, interpolate=True))
    assert seconds(ours("all.xml", interpolate=True)) == pytest.approx(seconds(expected), rel=0.03)
    assert seconds(ours("moves.tcl")) == pytest.approx(seconds(expected), rel=0.1)


def test_positions_are_a_table():
    positions = ss.run("vehicles-digits").table("positions").to_pandas()
    market = positions[positions.device == "market"]
    assert set(zip(market.x, market.y)) == {(500, 500)} and not positions.in_degrees.any()
    assert positions.device.nunique() == 26
