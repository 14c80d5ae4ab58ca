"""Collections that give one sample at a time: PyTorch's data sets, and lists."""

import itertools
from collections.abc import Iterator, Mapping, Sized
from typing import Any

import numpy as np

from .columns import array_of
from .libraries import is_a, loaded
from .refusal import refusal

# A flip that is drawn with a chance of a half goes unnoticed once in 2 ** this.
_READ_AGAIN = 32


def collated(given: Any, place: str) -> tuple[Any, Any] | dict[Any, list[Any]]:
    """Pairs as all features and all labels, or dicts as one dict of columns."""
    if is_a(given, "torch.utils.data", "DataLoader"):
        raise refusal(place, "a DataLoader gives batches", "give its .dataset")
    is_of_tensors = is_a(given, "torch.utils.data", "TensorDataset")
    if is_of_tensors and type(given) is loaded("torch.utils.data").TensorDataset:
        if len(given.tensors) == 2:
            return given.tensors[0], given.tensors[1]
    if isinstance(given, Sized) and not hasattr(given, "__array__"):
        samples = list(_samples(given))
    elif isinstance(given, Iterator) or _is_stream(given):
        remedy = "give list(it), or list(itertools.islice(it, 10_000))"
        raise refusal(place, "this has no length, and might never end", remedy)
    else:
        remedy = "give (features, labels), a data frame or a data set"
        raise refusal(place, f"a {type(given).__name__} is no set of labelled samples", remedy)
    if not samples:
        raise refusal(place, "there are no samples", "give some")
    for row, (first, again) in enumerate(zip(samples[:_READ_AGAIN], _samples(given))):
        if not _are_equal(first, again):
            problem = "it differs each time that it is read, and one draw would be kept for ever"
            remedy = "move random transforms to training.augmentation, or give list(it) to keep one"
            raise refusal(f"{place}, row {row}", problem, remedy)

    keys = samples[0].keys() if isinstance(samples[0], dict) else None
    for row, sample in enumerate(samples):
        if keys is None and not (isinstance(sample, tuple) and len(sample) == 2):
            remedy = "make each (features, label) or a dict, or give a tuple of two arrays"
            raise refusal(f"{place}, row {row}", "this is no pair", remedy)
        if keys is not None and not (isinstance(sample, dict) and sample.keys() == keys):
            problem = "its keys are not those of row 0"
            raise refusal(f"{place}, row {row}", problem, "give all the same keys")
    if keys is None:
        return [sample[0] for sample in samples], [sample[1] for sample in samples]
    return {key: [sample[key] for sample in samples] for key in keys}


def _is_stream(given: Any) -> bool:
    return any(
        is_a(given, module, "IterableDataset") for module in ("torch.utils.data", "datasets")
    )


def _samples(given: Any) -> Iterator[Any]:
    # A data set need not raise IndexError at its end.
    if hasattr(given, "__getitem__") and not _is_stream(given):
        items: Iterator[Any] = (given[at] for at in range(len(given)))
    else:
        items = itertools.islice(given, len(given))
    for item in items:
        if isinstance(item, Mapping):
            yield {key: _snapshot(value) for key, value in item.items()}
        # `[x, y]` in place of `(x, y)` must not be taken for two samples.
        elif isinstance(item, tuple) or (isinstance(item, list) and not isinstance(given, list)):
            yield tuple(map(_snapshot, item))
        else:
            yield None


def _snapshot(value: Any) -> Any:
    """A data set may fill one buffer again and again."""
    if isinstance(value, np.ndarray) or is_a(value, "torch", "Tensor"):
        array = array_of(value)
        return array.copy() if array.ndim else array[()]
    return value


def _are_equal(one: Any, other: Any) -> bool:
    if one is other:
        return True
    if isinstance(one, dict) and isinstance(other, dict):
        return _are_equal(list(one.items()), list(other.items()))
    if isinstance(one, tuple | list) and isinstance(other, tuple | list):
        return len(one) == len(other) and all(map(_are_equal, one, other))
    one, other = array_of(one), array_of(other)
    # What is no number or text is either unused or refused later.
    return bool(one.dtype.kind == "O" or one.tobytes() == other.tobytes())
