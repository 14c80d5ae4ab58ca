"""Tables as text and as HTML. Whatever a name holds, it stays text."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

PLAIN_TEXT = "tex2jax_ignore mathjax_ignore"
"""The classes that keep a notebook from typesetting what stands between dollar signs."""


def one_line(text: str) -> str:
    """Spells out the characters with which a name could command a terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


@dataclass(frozen=True)
class Grid:
    """Rows of cells, under a header if there is one."""

    header: Sequence[str] | None
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        lines = [*([self.header] if self.header else []), *self.rows]
        cells = [[one_line(cell) for cell in line] for line in lines]
        widths = [max(map(len, column)) for column in zip(*cells)]
        padded = ["  ".join(map(str.ljust, line, widths)) for line in cells]
        return "\n".join(f"  {line}".rstrip() for line in padded)

    def html(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            texts = (html.escape(one_line(cell)) for cell in cells)
            parts = (f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts)
            return f"<tr>{''.join(parts)}</tr>"

        head = f"<thead>{row('th', self.header)}</thead>" if self.header else ""
        return f"<table>{head}<tbody>{''.join(row('td', it) for it in self.rows)}</tbody></table>"


class Displayed:
    """Shows the same title, tables and remarks in a terminal and in a notebook."""

    def _display(self) -> tuple[str, Sequence[Grid], Sequence[str]]:
        raise NotImplementedError

    def __repr__(self) -> str:
        title, grids, remarks = self._display()
        return "\n".join([one_line(title), *(it.text() for it in grids), *map(one_line, remarks)])

    def _repr_html_(self) -> str:
        title, grids, remarks = self._display()
        parts = [f"<p><strong>{html.escape(one_line(title))}</strong></p>"]
        parts += [grid.html() for grid in grids]
        parts += [f"<p>{html.escape(one_line(remark))}</p>" for remark in remarks]
        return f'<div class="{PLAIN_TEXT}">{"".join(parts)}</div>'
