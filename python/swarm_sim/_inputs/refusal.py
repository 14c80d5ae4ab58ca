"""Errors about an argument."""

import re
from collections.abc import Iterable

from .._errors import BadInput

_LISTED_MAX = 12


def refusal(place: str, problem: str, remedy: str) -> BadInput:
    """`place` begins with the argument, as in `data.train, column 'age', row 3`."""
    return BadInput(f"{place}: {problem}; {remedy}", re.split(r"[.,\[]", place)[0], remedy)


def some_of(things: Iterable[object]) -> str:
    texts = [repr(thing) for thing in things]
    return ", ".join(texts[:_LISTED_MAX]) + (", …" if len(texts) > _LISTED_MAX else "")
