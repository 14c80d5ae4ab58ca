"""A progress bar for terminals and notebooks."""

import contextlib
import html
import os
import sys
import time
import unicodedata
from typing import Any, TextIO

from ._display import PLAIN_TEXT, one_line

_BAR_COLUMNS = 20


class _Terminal:
    """Draws over one line."""

    interval_seconds = 0.1

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._drawn = stream, 0

    def draw(self, title: str, share: float, times: str) -> None:
        filled = int(share * _BAR_COLUMNS)
        bar = "#" * filled + "-" * (_BAR_COLUMNS - filled)
        self._write(f"{int(share * 100):3}% [{bar}] {times}  {title}", "")

    def end(self, line: str) -> None:
        self._write(line, "\n")

    def _write(self, line: str, ending: str) -> None:
        # A line that wraps could not be drawn over.
        room = (os.get_terminal_size(self._stream.fileno()).columns or 80) - 1
        line = line[:room]
        while _width(line) > room:
            line = line[:-1]
        padding = " " * (min(self._drawn, room) - _width(line))
        self._stream.write(f"\r{line}{padding}{ending}")
        self._stream.flush()
        self._drawn = _width(line)


class _Log:
    """Writes a line for each tenth, for a pipe in which a bar was asked for."""

    interval_seconds = 0.0

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._tenths = stream, -1

    def draw(self, title: str, share: float, times: str) -> None:
        if int(share * 10) > self._tenths:
            self._tenths = int(share * 10)
            self.end(f"{title}: {int(share * 100)}%, {times}")

    def end(self, line: str) -> None:
        print(line, file=self._stream, flush=True)


class _Notebook:
    """Updates one output of the cell, of which a saved notebook keeps the last state."""

    interval_seconds = 0.25

    def __init__(self, publisher: Any) -> None:
        self._publisher, self._id, self._is_begun = publisher, os.urandom(16).hex(), False

    def draw(self, title: str, share: float, times: str) -> None:
        text = f"{title}: {int(share * 100)}%, {times}"
        bar = f'<progress value="{share:.3f}"></progress>'
        page = f'<div class="{PLAIN_TEXT}">{bar} {html.escape(text)}</div>'
        self._publish({"text/plain": text, "text/html": page})

    def end(self, line: str) -> None:
        self._publish({"text/plain": line})

    def _publish(self, data: dict[str, str]) -> None:
        self._publisher.publish(data, transient={"display_id": self._id}, update=self._is_begun)
        self._is_begun = True


def _surface(is_shown: bool | None) -> _Terminal | _Log | _Notebook | None:
    if is_shown is not None and not is_shown:
        return None
    # A notebook has imported IPython already.
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is not None and hasattr(shell, "kernel"):
        return _Notebook(shell.display_pub)
    # It may be closed, missing, or only pass for a terminal.
    with contextlib.suppress(AttributeError, OSError, ValueError):
        if os.isatty(sys.stderr.fileno()) and os.environ.get("TERM") != "dumb":
            return _Terminal(sys.stderr)
    return _Log(sys.stderr) if is_shown and sys.stderr is not None else None


class ProgressBar:
    """With `is_shown=None` it shows only in terminals and notebooks. It leaves one line behind."""

    def __init__(self, is_shown: bool | None) -> None:
        self._surface = _surface(is_shown)
        self._title: str | None = None
        self._share = self._begun = self._drawn = 0.0

    def begin(self, title: str) -> None:
        self._title, self._share, self._begun = one_line(title), 0.0, time.monotonic()
        self._draw(self._begun)

    def update(self, share: float) -> None:
        self._share, now = min(max(share, 0.0), 1.0), time.monotonic()
        if self._surface and now - self._drawn >= self._surface.interval_seconds:
            self._draw(now)

    def close(self, is_done: bool) -> None:
        title, self._title = self._title, None
        if self._surface and title is not None:
            ending = "took" if is_done else f"stopped at {int(self._share * 100)}% after"
            with contextlib.suppress(OSError, ValueError):
                self._surface.end(f"{title} {ending} {_span(time.monotonic() - self._begun)}")

    def _draw(self, now: float) -> None:
        if not self._surface or self._title is None:
            return
        self._drawn, elapsed = now, now - self._begun
        times = _span(elapsed)
        if elapsed >= 1 and self._share >= 0.01:
            times += f", {_span(elapsed * (1 - self._share) / self._share)} left"
        # A terminal that has closed is no reason to end a run.
        with contextlib.suppress(OSError, ValueError):
            self._surface.draw(self._title, self._share, times)


def _span(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)
