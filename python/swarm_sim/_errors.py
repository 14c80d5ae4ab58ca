"""The package's exceptions, and what is added to users' own."""

import os
import sys
import traceback
from typing import NoReturn


class BadInput(ValueError):
    """A scenario, a file or an argument is at fault. The text names the place and the remedy.

    Raise it from `Device.plan` with a text that begins with the key, as in
    `"algorithm.rounds: must be even"`.
    """

    __module__ = "swarm_sim"

    key: str | None
    """The setting at fault, such as `training.epochs`, if one is."""
    remedy: str | None
    """What to do about it, if that is known. The text has it too."""

    def __init__(self, message: str, key: str | None = None, remedy: str | None = None) -> None:
        super().__init__(message)
        self.key, self.remedy = key, remedy


class Failed(RuntimeError):
    """Anything else has gone wrong: a full disk, the last worker, a rule of the simulated world."""

    __module__ = "swarm_sim"


class RunEnded(BaseException):
    """Leaves a hook whose run cannot go on. `except Exception` lets it pass."""


class _Note(Exception):
    """Stands in for a note, which Python 3.10 does not print."""


def add_note(error: BaseException, note: str) -> None:
    if sys.version_info >= (3, 11):
        error.add_note(note)
    else:
        vars(error).setdefault("__notes__", []).append(note)
        shown = _Note(note)
        shown.__cause__ = error.__cause__ or error.__context__
        error.__cause__ = shown


def placed(error: BaseException, place: str | None) -> str:
    """Notes where in the run it was raised, and gives it as text with the user's frames."""
    ours = os.path.dirname(__file__)
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if os.path.dirname(frame.filename) != ours]
    text = "".join(traceback.format_exception_only(error) + traceback.format_list(theirs))
    if place is not None:
        add_note(error, f"swarm-sim: {place}")
    return text.rstrip()


def exit_now(cause: str) -> NoReturn:
    print(f"error: {cause}", file=sys.stderr, flush=True)
    os._exit(1)
