"""Turns the arguments `data`, `partition`, `trace` and `topology` into a scenario's sections."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import partitions, topologies, traces
from .data import Data
from .frames import is_parquet
from .keeping import KeptFiles
from .refusal import refusal

_TRACE_SOURCES = ("path", "name", "generate")


def sections(
    kept: KeptFiles, *, data: Any, partition: Any, trace: Any, topology: Any
) -> dict[str, Any]:
    """What came from memory is kept as files. `None` leaves a section as it is."""
    if trace is not None and topology is not None:
        raise refusal("topology", "it cannot go with a trace", "give one of the two")
    found: dict[str, Any] = {}
    # Each says who meets whom, so it replaces the other.
    if trace is not None:
        found.update(trace=_trace(trace, kept), topology=None)
    if topology is not None:
        found.update(topology=_topology(topology, kept), trace=None)
    data = _data(data)
    own = data if isinstance(data, Data) else None
    owners = None if own is None else own._splits["train"].owners
    if owners is not None and partition is not None:
        raise refusal("partition", "the data has owners", "give one of the two")
    if owners is not None:
        found["partition"] = partitions.of_owners(owners, kept)
    elif partition is not None:
        found["partition"] = _partition(partition, own, kept)
    if data is not None:
        found["data"] = data if own is None else own._section(kept)
    return found


def _path(given: Any) -> Path | None:
    """`None` for a name, which has neither an ending nor a folder."""
    is_name = isinstance(given, str) and not any(mark in given for mark in "./\\")
    return None if is_name else Path(given).expanduser().absolute()


def _data(given: Any) -> Data | Mapping[str, Any] | None:
    if given is None or isinstance(given, Data):
        return given
    if isinstance(given, Mapping):
        is_section = "dataset" in given or not all(map(partitions.is_list, given.values()))
        return given if is_section or not given else Data(given)
    if not isinstance(given, str | os.PathLike) or is_parquet(given):
        return Data(given)
    if (path := _path(given)) is None:
        return {"dataset": given}
    if path.suffix.lower() == ".json" or any(path.glob("train/*.json")):
        return Data.from_leaf(path)
    dataset = "numpy" if path.suffix.lower() in (".npz", ".npy") else "table"
    return {"dataset": "idx" if path.is_dir() else dataset, "path": str(path)}


def _partition(given: Any, data: Data | None, kept: KeptFiles) -> Any:
    if isinstance(given, str | os.PathLike):
        path = _path(given)
        return {"kind": given} if path is None else {"kind": "file", "path": str(path)}
    if isinstance(given, Mapping) and all(isinstance(key, str) for key in given):
        if isinstance(given.get("kind"), str) or not any(map(partitions.is_list, given.values())):
            return given
    source, samples = (None, None) if data is None else (data._source, len(data._splits["train"]))
    return partitions.of_indices(given, source, samples, kept)


def _trace(given: Any, kept: KeptFiles) -> Any:
    if isinstance(given, str | os.PathLike) and not is_parquet(given):
        path = _path(given)
        return {"name": given} if path is None else {"path": str(path)}
    if isinstance(given, Mapping):
        has_source = any(isinstance(given.get(key), str | os.PathLike) for key in _TRACE_SOURCES)
        if has_source or not any(map(partitions.is_list, given.values())):
            return given
    return traces.section(given, kept)


def _topology(given: Any, kept: KeptFiles) -> Any:
    if isinstance(given, str | os.PathLike):
        path = _path(given)
        return {"kind": given} if path is None else {"kind": "edge_list", "path": str(path)}
    return given if isinstance(given, Mapping) else topologies.section(given, kept)
