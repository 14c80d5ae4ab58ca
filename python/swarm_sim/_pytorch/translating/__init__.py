"""Translates a module into the engine's graph, through `torch.export`."""

from ..files import ModelFile
from ..fitting import Fit
from .checking import check
from .tracing import traced


def translated(fit: Fit) -> ModelFile:
    """Its file, once that has been checked against PyTorch."""
    translation = traced(fit)
    check(translation)
    return translation.file()
