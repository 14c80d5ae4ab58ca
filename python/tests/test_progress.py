"""The progress bar in pipes, terminals and notebooks, and what a notebook keeps."""

import contextlib
import fcntl
import os
import re
import struct
import sys
import termios

import pytest
import swarm_sim as ss
from recorded import FEDAVG
from swarm_sim._progress import ProgressBar


@contextlib.contextmanager
def terminal(columns):
    """Gives a list that afterwards holds what was shown."""
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    shown = []
    with open(theirs, "w", encoding="utf-8") as stream, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stderr", stream)
        patch.setenv("TERM", "xterm")
        yield shown
        stream.write("\0")
    data = b""
    while not data.endswith(b"\0"):
        data += os.read(ours, 4096)
    shown.append(data[:-1].decode())
    os.close(ours)


def test_a_pipe_gets_nothing_unless_it_asks_and_then_whole_lines(capfd):
    ss.run(FEDAVG), ss.sweep(FEDAVG)
    assert capfd.readouterr() == ("", "")
    ss.run(FEDAVG, progress=True)
    lines = r"(Run 3: scenario: \d+%, .*\n)+Run 3: scenario took [\d.]+ s\n"
    assert re.fullmatch(lines, capfd.readouterr().err)


def test_a_terminal_gets_one_line_unless_it_declines():
    with terminal(80) as shown:
        ss.run(FEDAVG, progress=False)
        ss.run(FEDAVG)
    drawn = r"(\r *\d+% \[[#-]{20}\] [^\r\n]*Run 2: scenario *)+"
    assert re.fullmatch(drawn + r"\rRun 2: scenario took [\d.]+ s *\r\n", shown[0])


def test_the_bar_shows_the_share_and_the_time_left_and_where_it_stopped(monkeypatch):
    now = [100.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    with terminal(80) as shown:
        bar = ProgressBar(None)
        bar.begin("A\x1b[2J")
        now[0] += 10
        bar.update(0.25), bar.update(0.26), bar.close(is_done=False), bar.close(is_done=False)
    assert [line.rstrip() for line in shown[0].split("\r")[2:]] == [
        " 25% [#####---------------] 10.0 s, 30.0 s left  A\\x1b[2J",
        "A\\x1b[2J stopped at 26% after 10.0 s",
        "",
    ]


def test_the_bar_fits_a_narrow_terminal_with_wide_characters():
    with terminal(50) as shown:
        ProgressBar(None).begin("群" * 40)
    # 35 columns before the title, and two for each of its characters.
    assert shown == ["\r  0% [--------------------] 0.0 s  " + "群" * 7]


def test_a_run_goes_on_when_its_bar_cannot_be_written(monkeypatch):
    with open(os.devnull, "w") as closed:
        monkeypatch.setattr(sys, "stderr", closed)
    assert ss.run(FEDAVG, progress=True).status == "finished"


def test_a_notebook_keeps_one_line_of_a_bar_a_display_and_each_figure_once():
    import nbclient
    from nbformat import v4

    cells = [
        f"import swarm_sim as ss\nrun = ss.run({FEDAVG})\nrun",
        "run.plot()",
        "import matplotlib.pyplot as plt\nrun.plot(ax=plt.gca())",
        "run.plot()",
    ]
    notebook = v4.new_notebook(cells=[v4.new_code_cell(it) for it in cells])
    nbclient.NotebookClient(notebook, timeout=120).execute()
    (bar, display), *figures = [cell.outputs for cell in notebook.cells]
    assert list(bar.data) == ["text/plain"] and " took " in bar.data["text/plain"]
    assert "24 delivered" in display.data["text/html"]
    images = [sum("image/png" in it.get("data", ()) for it in outputs) for outputs in figures]
    assert images == [1, 1, 1]
