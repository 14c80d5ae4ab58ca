"""Recognises other libraries' objects without importing those libraries."""

import sys
from typing import Any


def loaded(module: str) -> Any:
    """A module that `is_a` has found an object of."""
    return sys.modules[module]


def is_a(thing: object, module: str, *classes: str) -> bool:
    # A user's own module may be called `datasets` too.
    found = (getattr(sys.modules.get(module), name, None) for name in classes)
    return any(isinstance(it, type) and isinstance(thing, it) for it in found)
