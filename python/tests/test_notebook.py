"""The tour, and what a notebook's user does, in a real kernel."""

import ast
import base64
from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

TOUR = Path(__file__).parents[2] / "examples" / "python" / "tour.ipynb"
PATIENCE_SECONDS = 120

MIXER = """
class Mixer(ss.Device):
    def on_encounter(self, cx, encounter):
        cx.send(encounter.peer, self.model)

    def on_message(self, cx, sender, theirs):
        self.model = cx.train(ss.mean([self.model, theirs], weights=[1, WEIGHT]))
"""


class Watcher(NotebookClient):
    """Also keeps the displays that later ones replace."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.pages = []

    def process_message(self, message, cell, index):
        self.pages.append((cell.id, message["content"].get("data", {}).get("text/html", "")))
        return super().process_message(message, cell, index)


class Kernel:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def execute(self, code, on_output=lambda message: None, **expressions):
        return self.client.execute_interactive(
            code, user_expressions=expressions, output_hook=on_output, timeout=PATIENCE_SECONDS
        )["content"]

    def value(self, code, expression="None"):
        reply = self.execute(code, it=expression)
        assert reply["status"] == "ok", "\n".join(reply["traceback"])
        answer = reply["user_expressions"]["it"]
        assert answer["status"] == "ok", answer
        return ast.literal_eval(answer["data"]["text/plain"])


@pytest.fixture(autouse=True)
def own_profile(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))


@pytest.fixture
def kernel(empty_folder):
    manager, client = start_new_kernel(PATIENCE_SECONDS, "python3", cwd=str(empty_folder))
    try:
        started = Kernel(manager, client)
        started.value("import swarm_sim as ss")
        yield started
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_the_tour_is_kept_without_outputs():
    notebook = nbformat.read(TOUR, as_version=4)
    nbformat.validate(notebook)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert cells and not any(cell.outputs or cell.execution_count for cell in cells)


def test_the_tour_shows_a_bar_a_run_a_data_frame_a_comparison_and_one_figure(empty_folder):
    notebook = nbformat.read(TOUR, as_version=4)
    folder = {"metadata": {"path": str(empty_folder)}}
    client = Watcher(notebook, timeout=PATIENCE_SECONDS, resources=folder)
    client.execute()

    outputs = {cell.id: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}
    assert not [it for each in outputs.values() for it in each if it.output_type == "stream"]
    assert {cell for cell, page in client.pages if "<progress" in page} == {"run", "sweep"}
    run, frame, sweep = (outputs[cell][-1].data["text/html"] for cell in ("run", "frame", "sweep"))
    assert all(word in run for word in ["<table", "Run 1", "finished", "Picky", "accuracy"])
    assert 'class="dataframe"' in frame and frame.partition("<tbody>")[2].count("<tr>") == 5
    assert all(word in sweep for word in ["6 runs", "picky", "built-in"])
    [figure] = outputs["figure"]
    assert base64.b64decode(figure.data["image/png"]).startswith(b"\x89PNG")


def test_a_sweep_runs_anew_only_a_class_whose_cell_has_changed(kernel):
    def runs_after(cell):
        kernel.value(cell)
        sweep = """sweep = ss.sweep(
            "gossip-digits",
            variants={"mine": {"algorithm": Mixer}, "built-in": {"algorithm": "gossip"}},
            set={"stop.seconds": 60},
        )"""
        return kernel.value(sweep, "{run.label: (run.id, run.digest) for run in sweep}")

    first = runs_after(MIXER.replace("WEIGHT", "2"))
    assert runs_after("# The same again.\n" + MIXER.replace("WEIGHT", "2")) == first
    edited = runs_after(MIXER.replace("WEIGHT", "3"))
    assert edited["built-in"] == first["built-in"]
    assert edited["mine"][0] == 3 and edited["mine"][1] != first["mine"][1]
    assert kernel.value("", "len(ss.open().runs)") == 3


def test_the_stop_button_raises_keyboard_interrupt_and_the_run_resumes(kernel):
    # While the file is there the run would take minutes, so the button cannot come too late.
    Path("slow").touch()
    kernel.value(
        MIXER.replace("WEIGHT", "1")
        + """
    def on_encounter_end(self, cx, encounter):
        if encounter.index >= 10 and os.path.exists("slow"):
            print("under way", flush=True)
            time.sleep(0.3)

import os, time
given = dict(algorithm=Mixer, set={"stop.seconds": 1800, "model.hidden": [4]})
"""
    )
    pressed = []

    def press_stop(message):
        if message["msg_type"] == "stream" and not pressed:
            pressed.append(message)
            kernel.manager.interrupt_kernel()

    reply = kernel.execute('ss.run("gossip-digits", **given)', press_stop)
    assert reply.get("ename") == "KeyboardInterrupt"
    assert "ss.resume(1" in "".join(reply["traceback"])
    assert kernel.value("", "ss.open().run(1).status") == "interrupted"

    Path("slow").unlink()
    resumed = kernel.value("run = ss.resume()", "run.id, run.status, run.digest")
    assert resumed == (1, "finished", kernel.value("", 'ss.run("gossip-digits", **given).digest'))
