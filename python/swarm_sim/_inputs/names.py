"""Names of devices and labels. One that a file's reader would take for another is refused."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .columns import Column, number_text
from .refusal import refusal

_PADDING = "\0\x1a\u200b"
_DEVICE_BYTES_MAX = 256
_MISSING_DEVICES = {"", "NaN", "nan", "n/a", "N/A", "#N/A", "NULL"}
_WHOLE_FLOAT = re.compile(r"(-?[0-9]+)[.,]0+")
_SCIENTIFIC = re.compile(r"-?[0-9.]+[eE]\+[0-9]+")


def check_cell(text: str, place: str) -> None:
    """Refuses text that would not come back from a table's cell as it is."""
    if text != text.strip().strip(_PADDING):
        raise refusal(place, f"{text!r} has space around it", "strip it")
    if re.search("[\0\n\r\ud800-\udfff]", text):
        raise refusal(place, f"{text!r} has a line break or is no Unicode", "rename it")


def without_decimals(text: str) -> str:
    """The engine reads `7.0` as `7`, since pandas writes it so."""
    whole = _WHOLE_FLOAT.fullmatch(text)
    return whole[1] if whole else text


def check_apart(texts: Iterable[str], place: str, reading: Callable[[str], object]) -> None:
    """Refuses two of these distinct texts that have one reading."""
    meant: dict[object, str] = {}
    for text in texts:
        other = meant.setdefault(reading(text), text)
        if other != text:
            problem = f"{other!r} and {text!r} would be read as one"
            raise refusal(place, problem, "spell them alike if they are, and else rename one")


def device_names(devices: Iterable[Any], place: str) -> dict[Any, str]:
    """The label of each of these distinct things."""
    names: dict[Any, str] = {}
    meant: dict[str, Any] = {}
    for device in devices:
        name = names[device] = _device_name(device, place)
        if meant.setdefault(name, device) is not device:
            problem = f"{meant[name]!r} and {device!r} would be one device"
            raise refusal(place, problem, "rename one")
    return names


def _device_name(device: Any, place: str) -> str:
    if type(device) is int:
        return str(device)
    name = _spelled(device, place)
    check_cell(name, place)
    is_error_cell = name.startswith("#") and name.endswith(("!", "?"))
    if name in _MISSING_DEVICES or is_error_cell:
        raise refusal(place, f"{device!r} stands for a missing device", "rename it")
    if without_decimals(name) != name or _SCIENTIFIC.fullmatch(name):
        raise refusal(
            place, f"{device!r} would be read as a number", "give it as one, or rename it"
        )
    if len(name.encode()) > _DEVICE_BYTES_MAX:
        raise refusal(place, f"{name[:20]!r}… is over {_DEVICE_BYTES_MAX} bytes long", "shorten it")
    return name


def _spelled(device: Any, place: str) -> str:
    if isinstance(device, str):
        return str.__str__(device)
    if isinstance(device, tuple):
        return f"({', '.join(_spelled(part, place) for part in device)})"
    if isinstance(device, int | float | np.integer | np.floating) and not isinstance(device, bool):
        return number_text(device)
    # Another object's text may hold its address, and so differ from run to run.
    remedy = "name devices by numbers, text or tuples of those"
    raise refusal(place, f"a {type(device).__name__} cannot name a device", remedy)


def check_exact(column: Column) -> None:
    """Refuses names that are floats too large to have kept their last digits."""
    if column.values.dtype.kind == "f":
        inexact = np.abs(column.values) > 2.0 ** (np.finfo(column.values.dtype).nmant + 1)
        if inexact.any():
            problem = "a float this large has lost its last digits"
            raise column.refusal(inexact, problem, "keep the column as whole numbers or text")
