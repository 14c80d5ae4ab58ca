"""Keeps a NetworkX graph as a list of links."""

import logging
from typing import Any

from .csv_files import device_cell
from .keeping import KeptFiles
from .libraries import is_a
from .names import device_names
from .refusal import refusal

_log = logging.getLogger("swarm_sim")


def section(graph: Any, kept: KeptFiles) -> dict[str, Any]:
    if not is_a(graph, "networkx", "Graph"):
        remedy = "give a NetworkX graph, an edge list's path or a section"
        raise refusal("topology", f"a {type(graph).__name__} is no topology", remedy)
    if len(graph) == 0:
        raise refusal("topology", "the graph has no nodes", "add some")
    names = device_names(graph, "topology")
    cells = {node: device_cell(name) for node, name in names.items()}
    links = _links(graph)
    # With numbers below it, the header cannot be taken for a link.
    rows = {"{},{},1\n".format(*sorted((cells[a], cells[b]))) for a, b in links}
    found: dict[str, Any] = {"kind": "edge_list"}
    isolated = names.keys() - {node for link in links for node in link}
    if isolated and set(names.values()) == set(map(str, range(len(names)))):
        found["devices"] = len(names)
    elif isolated:
        # Only a row can name a device, and one of weight 0 links nothing.
        other = min(cells.values())
        rows |= {f"{cells[node]},{other},0\n" for node in isolated}
    text = "".join(["source,target,weight\n", *sorted(rows)]).encode()
    return found | {"path": kept.keep("topology.csv", lambda it: it.write(text), "topology")}


def _links(graph: Any) -> set[tuple[Any, Any]]:
    links, loops, weighted = set(), 0, 0
    for a, b, weight in graph.edges(data="weight", default=1):
        if a == b:
            loops += 1
        elif weight != 0:
            if (a, b) in links:
                problem = f"several edges join {a!r} and {b!r}, and two devices have one link"
                raise refusal("topology", problem, "give networkx.Graph(graph)")
            links.add((a, b))
            weighted += weight != 1
    for a, b in links if graph.is_directed() else ():
        if (b, a) not in links:
            problem = f"an edge leads from {a!r} to {b!r} and none back, but links work both ways"
            raise refusal("topology", problem, "give graph.to_undirected()")
    if loops:
        _log.warning("topology: dropped %d edge(s) from a node to itself", loops)
    if weighted:
        _log.warning("topology: links have no weights, so those of %d edge(s) are unused", weighted)
    return links
