"""The table of ATen's operations that can be translated."""

from collections.abc import Callable
from typing import Any, TypeVar

from .values import Untranslatable

Rule = TypeVar("Rule", bound=Callable[..., Any])

RULES: dict[str, Callable[..., Any]] = {}
"""Each takes the `Steps`, and the operation's arguments in order, with their defaults."""


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Untranslatable(otherwise)
