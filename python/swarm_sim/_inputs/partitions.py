"""Keeps who holds which samples as a file of sample ids."""

import json
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from .columns import Array, Column, column_of
from .keeping import KeptFiles
from .libraries import is_a
from .names import check_exact, device_names
from .refusal import refusal


def of_owners(owners: Column, kept: KeptFiles) -> dict[str, Any]:
    if owners.values.ndim > 1 or owners.is_time:
        raise refusal(owners.place, "these are no names", "give a number or a text for each row")
    if (missing := owners.missing()).any():
        raise owners.refusal(missing, "the owner is missing", "fill it in, or drop the row")
    check_exact(owners)
    names = device_names(owners.distinct(), owners.place)
    code_of = {owner: code for code, owner in enumerate(names)}
    codes = np.fromiter(map(code_of.__getitem__, owners.values.tolist()), np.int64, len(owners))
    shares = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return _section(dict(zip(names.values(), shares)), owners.place, kept)


def of_indices(given: Any, source: Any, samples: int | None, kept: KeptFiles) -> dict[str, Any]:
    """`source` and `samples` are the training samples and their number, if they are in memory."""
    if isinstance(given, Mapping):
        names = device_names(given, "partition")
        lists = [(names[key], f"partition[{key!r}]", it) for key, it in given.items()]
    elif is_a(given, "pandas", "Series") and given.dtype.kind == "O" and _holds_lists(given):
        return of_indices(given.to_dict(), source, samples, kept)
    elif isinstance(given, Iterable) and not isinstance(given, Set):
        lists = [(str(at), f"partition[{at}]", it) for at, it in enumerate(given)]
    else:
        remedy = "give a list of indices for each device, a dict of those, or a section"
        raise refusal("partition", f"a {type(given).__name__} is no partition", remedy)
    shares = {name: _indices(it, place, source, samples) for name, place, it in lists}
    if not any(map(len, shares.values())):
        raise refusal("partition", "no device gets any sample", "list some")
    order = {} if isinstance(given, Mapping) else {"assign": "in_order"}
    return _section(shares, "partition", kept) | order


def is_list(given: Any) -> bool:
    if is_a(given, "torch.utils.data", "Subset"):
        return True
    is_text = isinstance(given, str | bytes | Mapping)
    return isinstance(given, Iterable) and not is_text and getattr(given, "ndim", 1) > 0


def _holds_lists(series: Any) -> bool:
    return all(map(is_list, series))


def _indices(given: Any, place: str, source: Any, samples: int | None) -> Array:
    if not is_list(given):
        remedy = "give a list for each device, or each sample's device as Data(…, owner=…)"
        raise refusal(place, f"{given!r} is no list of indices", remedy)
    if is_a(given, "torch.utils.data", "Subset"):
        if given.dataset is not source:
            problem = "this Subset is not of the data set that Data has as train"
            raise refusal(place, problem, "give Data that one, or give positions in train")
        given = given.indices
    table = source[0] if isinstance(source, tuple) else source
    if is_a(given, "pandas", "Index") and is_a(table, "pandas", "DataFrame", "Series"):
        if not np.array_equal(table.index, np.arange(len(table))):
            problem = "an Index holds a frame's labels, and in this frame they are no positions"
            raise refusal(place, problem, "give groupby(…).indices, or reset the frame's index")
    column = column_of(given if hasattr(given, "__array__") else list(given), place)
    ids = column.values
    if len(ids) == 0:
        return np.zeros(0, np.int64)
    if ids.dtype.kind == "b":
        raise refusal(place, "this is a mask", "give numpy.flatnonzero(mask)")
    if ids.dtype.kind not in "iuf" or ids.ndim > 1 or column.missing().any():
        raise refusal(place, "these are no indices", "give a flat list of whole numbers")
    with np.errstate(invalid="ignore"):
        unknown = (ids < 0) | (ids >= float(samples or 2**32)) | (ids.astype(float) % 1 != 0)
    if unknown.any():
        last = "" if samples is None else f" to {samples - 1}"
        problem = f"there is no sample {ids[np.argmax(unknown)]}"
        raise refusal(place, problem, f"give positions in the training samples, from 0{last}")
    return np.sort(ids.astype(np.int64))


def _section(shares: Mapping[str, Array], place: str, kept: KeptFiles) -> dict[str, Any]:
    lines = [f"{json.dumps(name)}: {shares[name].tolist()}" for name in sorted(shares)]
    text = ("{\n" + ",\n".join(lines) + "\n}\n").encode()
    return {"kind": "file", "path": kept.keep("partition.json", lambda it: it.write(text), place)}
