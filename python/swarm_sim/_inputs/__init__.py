"""Inputs from memory, written as files that the engine reads and kept beside the store."""

from .data import Data
from .keeping import folder_of
from .replacements import sections

__all__ = ["Data", "folder_of", "sections"]
