"""A model as NumPy arrays."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TYPES = {"F32": "<f4", "I64": "<i8"}


def arrays_of(exported: bytes, order: list[str]) -> dict[str, NDArray[Any]]:
    """The tensors of the safetensors file that the engine exports, as a `state_dict` has them."""
    start = 8 + int.from_bytes(exported[:8], "little")
    header, content = json.loads(exported[8:start]), memoryview(exported)[start:]
    header.pop("__metadata__", None)
    arrays = {
        name: np.frombuffer(content[slice(*it["data_offsets"])], _TYPES[it["dtype"]])
        .reshape(it["shape"])
        .copy()
        for name, it in header.items()
    }
    ordered: dict[str, NDArray[Any]] = {}
    for name in order:
        ordered[name] = arrays.pop(name) if name in arrays else ordered[name]
        counter = name.removesuffix("running_var") + "num_batches_tracked"
        if counter in arrays:
            ordered[counter] = arrays.pop(counter)
    return ordered | arrays
