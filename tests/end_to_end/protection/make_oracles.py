"""Writes oracles.json: what others' code makes of seeded random inputs.

It needs byzfl, geom-median, flwr, opacus and dp-accounting. Run it with no network.
"""

import json
from pathlib import Path

import byzfl
import dp_accounting
import numpy as np
from flwr.server.strategy.aggregate import aggregate_bulyan, aggregate_krum
from geom_median.numpy import compute_geometric_median
from opacus.accountants import RDPAccountant

ORDERS = [tenths / 10 for tenths in range(11, 110)] + [*range(12, 64), 128, 256, 512, 1024]
random = np.random.default_rng(1)


def rules(points, bad):
    def results():
        return [([point.copy()], 1) for point in points]

    geometric = compute_geometric_median(list(points), maxiter=2000, ftol=0).median
    mixed = byzfl.NNM(bad)(points)
    return [
        ({"kind": "median"}, np.median(points, axis=0)),
        ({"kind": "trimmed_mean", "byzantine": bad}, byzfl.TrMean(bad)(points)),
        ({"kind": "krum", "byzantine": bad}, aggregate_krum(results(), bad, 0)[0]),
        ({"kind": "multi_krum", "byzantine": bad, "kept": 4}, aggregate_krum(results(), bad, 4)[0]),
        (
            {"kind": "bulyan", "byzantine": bad},
            aggregate_bulyan(results(), bad, aggregate_krum, to_keep=0)[0],
        ),
        ({"kind": "geometric_median", "iterations": 200}, geometric),
        (
            {"kind": "centered_clipping", "radius": 1.5, "iterations": 3},
            byzfl.CenteredClipping(L=3, tau=1.5)(points),
        ),
        (
            {"kind": "trimmed_mean", "byzantine": bad, "nearest_neighbour_mixing": True},
            byzfl.TrMean(bad)(mixed),
        ),
    ]


def rule_case(count, bad):
    points = random.normal(1, 1, (count, 4))
    points[random.choice(count, bad, replace=False)] *= -6
    points = points.round(3)
    return [points.tolist(), [[rule, it.round(6).tolist()] for rule, it in rules(points, bad)]]


def privacy_case():
    noise, delta = round(random.uniform(0.6, 3), 2), 10.0 ** -random.integers(4, 8)
    phases = [
        [round(10 ** random.uniform(-3, -0.5), 5), int(10 ** random.uniform(1, 3.5))]
        for _ in range(random.integers(1, 3))
    ]
    first, second = RDPAccountant(), dp_accounting.rdp.RdpAccountant(ORDERS)
    first.history = [(noise, rate, steps) for rate, steps in phases]
    for rate, steps in phases:
        gaussian = dp_accounting.GaussianDpEvent(noise)
        second.compose(dp_accounting.PoissonSampledDpEvent(rate, gaussian), steps)
    epsilons = [first.get_epsilon(delta, alphas=ORDERS), second.get_epsilon(delta)]
    return [noise, delta, phases, [round(float(it), 6) for it in epsilons]]


sections = {
    "rules": [rule_case(*it) for it in [(7, 1), (8, 1), (11, 2), (14, 2), (16, 3), (21, 4)]],
    "privacy": [privacy_case() for _ in range(24)],
}
parts = [f'"{key}": [\n' + ",\n".join(map(json.dumps, it)) + "\n]" for key, it in sections.items()]
Path(__file__).with_name("oracles.json").write_text("{" + ",\n".join(parts) + "}\n")
