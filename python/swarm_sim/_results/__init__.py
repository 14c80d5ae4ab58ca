"""Reads stores. Nothing here runs code that a store names."""

from ._comparison import Comparison, Sweep
from ._run import Run
from ._store import Store, open
from ._table import Table

__all__ = ["Comparison", "Run", "Store", "Sweep", "Table", "open"]
