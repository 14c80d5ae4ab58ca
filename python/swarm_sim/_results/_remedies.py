"""The driver's remedies name the command's flags. These are Python's words for them."""

import contextlib
import importlib
import re
from collections.abc import Iterator
from typing import Any

from .._errors import BadInput, Failed

_WORDS = [
    (r"^--(metric|target|against|baseline) ", r"\1="),
    (r"^--(chosen|width|label)\b", r"\1"),
    (r"--into\b", "into="),
    (r"--inputs FOLDER", "inputs=FOLDER"),
    (r"--include( FILE)?", "include=FILE"),
    (r"--without-inputs", "without_inputs=True"),
    (r"(?<= )--(at|after|time|round|db)\b", r"\1="),
    (r"^--set (\S+): here --set", r"moved: \1: it"),
    (r"--set (\w+\.path)=FILE", r'moved={"\1": FILE}'),
    (r"add --trust", "pass trust=True"),
    (r"without --dry-run", "without dry_run"),
    (r"`swarm-sim run` makes one", "ss.run makes one"),
    (r"`swarm-sim runs` lists", "ss.open(db) lists"),
    (r"ask for \.csv or \.md$", "table() has the times and bytes"),
]


@contextlib.contextmanager
def in_python_words() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        text = str(error)
        for pattern, words in _WORDS:
            text = re.sub(pattern, words, text)
        error.args = (text,)
        raise
    except Failed as error:
        missing = re.search(r"no function `(.+?)` is registered", str(error))
        if missing is None:
            raise
        remedy = f"import or define it, and pass functions=[{missing[1]}]"
        problem = f"this model was computed with {missing[1]}, and reading a store imports no code"
        raise BadInput(f"functions: {problem}; {remedy}", "functions", remedy) from None


def required(module: str, purpose: str) -> Any:
    """A module of a package that swarm-sim does without."""
    package = module.partition(".")[0]
    try:
        importlib.import_module(package)
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        raise ImportError(f"{purpose} needs {package}; pip install {package}") from None
    return importlib.import_module(module)
