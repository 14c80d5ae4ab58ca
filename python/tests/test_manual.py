"""The manual's Python runs, and the package documents itself."""

import inspect
import re
from pathlib import Path

import pytest
import swarm_sim as ss

REPOSITORY = Path(__file__).parents[2]


def code_of(page):
    """Its blocks, on the lines that they have in the page."""
    parts = re.split(r"(?ms)(?<=^```python\n)(.*?)(?=^```)", page.read_text())
    return "".join(it if at % 2 else "\n" * it.count("\n") for at, it in enumerate(parts))


MANUAL = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
PAGES = [page for page in MANUAL if "import swarm_sim" in code_of(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_blocks_run_in_order(page, write, python):
    python(write("page.py", code_of(page)))


def test_everything_public_has_a_docstring():
    exported = {name: getattr(ss, name) for name in ss.__all__}
    members = {
        f"{name}.{key}": member
        for name, it in exported.items()
        if isinstance(it, type)
        for key, member in vars(it).items()
        if not key.startswith("_")
        and (inspect.isroutine(member) or inspect.isdatadescriptor(member))
    }
    assert len(members) > 100
    assert [name for name, it in (exported | members).items() if not it.__doc__] == []


def test_the_devices_page_names_all_that_a_context_has():
    page = (REPOSITORY / "docs/python-devices.md").read_text()
    names = [name for name in vars(ss.Context) if not name.startswith("_")]
    assert [name for name in names if not re.search(rf"`(cx\.)?{name}\b", page)] == []
