"""Inputs from memory, written as files that the engine reads and kept beside the store."""

from .data import Data
from .keeping import KeptFiles, folder_of
from .replacements import sections

__all__ = ["Data", "KeptFiles", "folder_of", "sections"]
