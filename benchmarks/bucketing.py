"""Runs two rows of the bucketing paper's table, and prints them in Markdown.

No built-in partition leaves the attackers out, so this writes one.
"""

import gzip
import json
import tempfile
from pathlib import Path

from measuring import ours, parser, print_row

HONEST, ATTACKERS = 20, 5
RULES = {
    "geometric median": {"kind": "geometric_median", "iterations": 8, "from_zero": True},
    "centred clipping": {"kind": "centered_clipping", "radius": 10, "iterations": 3},
}
ATTACKS = [{"kind": "mimic"}, {"kind": "ipm", "epsilon": 0.1}]


def shares(data: Path) -> dict[int, list[int]]:
    """An attacker gets one sample, or it would be no worker. What it sends owes that nothing."""
    labels = gzip.decompress((data / "mnist" / "train-labels-idx1-ubyte.gz").read_bytes())[8:]
    rows = sorted(range(ATTACKERS, len(labels)), key=labels.__getitem__)
    ends = [len(rows) * device // HONEST for device in range(HONEST + 1)]
    honest = [rows[start:end] for start, end in zip(ends, ends[1:])]
    return dict(enumerate(honest + [[row] for row in range(ATTACKERS)]))


def main() -> None:
    options = parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "shares.json"
        path.write_text(json.dumps(shares(options.data)))

        def accuracy(rule: object, attack: object) -> str:
            partition = {"kind": "file", "path": str(path)}
            changes = {"partition": partition, "aggregation": rule, "groups.bad.attack": attack}
            flags = [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]
            run = ours(options, "bucketing", *flags)
            return f"{100 * run.printed['metrics']['accuracy']:.1f}"

        for name, rule in RULES.items():
            ways = [rule, rule | {"bucket_size": 2}]
            print_row(name, *(", ".join(accuracy(it, attack) for it in ways) for attack in ATTACKS))


if __name__ == "__main__":
    main()
