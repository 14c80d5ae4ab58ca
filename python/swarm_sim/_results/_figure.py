"""A comparison's chart in matplotlib."""

from __future__ import annotations

import itertools
import logging
import math
import numbers
import textwrap
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np

from .._display import one_line
from .._errors import BadInput
from ._remedies import required

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_log = logging.getLogger("swarm_sim")

# They tell lines apart in grey print, and beyond the style's colours.
_DASHES = ["-", "--", ":", "-."]
_DRAWN_AGAINST = "_swarm_sim_x_name"
_LEGEND_COLUMNS = 60
_LINES_IN_AXES_MAX = 6


class PlotOptions(TypedDict, total=False):
    metric: str | None
    target: float | None
    against: Literal["time", "encounters", "rounds", "bytes", "steps", "wall"] | None
    title: str | None
    log_x: bool
    log_y: bool
    y_range: tuple[float, float] | None


def draw(chart: dict[str, Any], ax: Axes | None, options: PlotOptions) -> Any:
    """Gives a new figure, or `ax`."""
    required("matplotlib", "plot()")
    from matplotlib.ticker import MaxNLocator

    from ._notebook_figure import NotebookFigure

    y_range = y_range_of(options)
    axes = NotebookFigure(layout="constrained").add_subplot() if ax is None else ax
    earlier = _earlier_handles(axes, chart["x_name"])
    lines = [_line(axes, *each, options) for each in zip(chart["lines"], itertools.cycle(_DASHES))]
    if chart["target"] is not None:
        label = f"target {chart['target']:g}"
        lines.append(axes.axhline(chart["target"], color="grey", lw=0.8, ls="--", label=label))
    for line in lines:
        setattr(line, _DRAWN_AGAINST, chart["x_name"])
    if all(len(line["points"]) <= 1 for line in chart["lines"]):
        _log.warning(
            "these runs were scored only at their ends; for curves, set evaluation.every_seconds, "
            "every_rounds or every_encounters"
        )
    if options.get("log_x"):
        axes.set_xscale("log")
    elif chart["is_count"]:
        axes.xaxis.set_major_locator(MaxNLocator(nbins="auto", steps=[1, 2, 5, 10], integer=True))
    if options.get("log_y"):
        axes.set_yscale("log")
    if y_range is not None:
        axes.set_ylim(*y_range)
    if options.get("title") is not None:
        axes.set_title(_literal(str(options["title"])))
    axes.set(xlabel=_literal(chart["x_name"]), ylabel=_literal(chart["y_name"]))
    axes.grid(alpha=0.3)
    _legend(axes, earlier + lines, is_below=ax is None and len(lines) > _LINES_IN_AXES_MAX)
    return axes.figure if ax is None else ax


def _earlier_handles(axes: Axes, x_name: str) -> list[Any]:
    """What the legend has already. Refuses to put minutes beside hours, or rounds beside either."""
    own = [line for line in axes.lines if hasattr(line, _DRAWN_AGAINST)]
    if own and getattr(own[0], _DRAWN_AGAINST) != x_name:
        problem = (
            f"its lines are over {getattr(own[0], _DRAWN_AGAINST)!r}, and this over {x_name!r}"
        )
        remedy = "draw them at once with ss.open(db).compare(runs).plot()"
        raise BadInput(f"ax: {problem}; {remedy}", "ax", remedy)
    return list(dict.fromkeys([*own, *axes.get_legend_handles_labels()[0]]))


def _line(axes: Axes, line: dict[str, Any], dashes: str, options: PlotOptions) -> Any:
    x, y, low, high = np.array(line["points"], float).reshape(-1, 4).T
    is_shown = np.isfinite(x) & np.isfinite(y)
    is_shown &= ((x > 0) | (not options.get("log_x"))) & ((y > 0) | (not options.get("log_y")))
    if not is_shown.any():
        _log.warning(
            "the figure has no line for %s: it has no score that is a number, or lies at 0 on a "
            "logarithmic axis",
            one_line(line["label"]),
        )
    y, low, high = (np.where(is_shown, each, np.nan) for each in (y, low, high))
    # A marker ends each stretch, so that a point that stands alone shows too.
    before, after = np.append(False, is_shown)[:-1], np.append(is_shown, False)[1:]
    ends = np.flatnonzero(is_shown & ~after).tolist()
    label = _literal(textwrap.fill(one_line(line["label"]), _LEGEND_COLUMNS))
    [drawn] = axes.plot(x, y, dashes, marker="o", markersize=4, markevery=ends, label=label)
    if np.isfinite(low).any():
        axes.fill_between(x, low, high, color=drawn.get_color(), alpha=0.17, linewidth=0)
        alone = is_shown & ~before & ~after
        if alone.any():
            axes.vlines(x[alone], low[alone], high[alone], colors=drawn.get_color())
    return drawn


def _legend(axes: Axes, handles: list[Any], is_below: bool) -> None:
    # Labels are set afterwards, since matplotlib drops those that begin with an underscore.
    place: Any = dict(loc="upper center", bbox_to_anchor=(0.5, -0.15)) if is_below else {}
    legend = axes.legend(handles, ["line"] * len(handles), **place)
    for text, handle in zip(legend.get_texts(), handles):
        text.set_text(handle.get_label())
    if is_below:
        figure: Any = axes.figure
        rows = sum(1 + handle.get_label().count("\n") for handle in handles)
        figure.set_figheight(figure.get_figheight() + 0.22 * rows)


def _literal(text: str) -> str:
    """Otherwise matplotlib typesets, or refuses, what stands between two dollar signs."""
    return text.replace("$", r"\$")


def y_range_of(options: PlotOptions) -> tuple[float, float] | None:
    given: Any = options.get("y_range")
    if given is None:
        return None
    ends: list[Any] = list(given) if np.iterable(given) else []
    are_numbers = all(isinstance(it, numbers.Real) and math.isfinite(it) for it in ends)
    if len(ends) != 2 or not are_numbers or ends[0] >= ends[1]:
        raise BadInput("y_range: give the lower end and the upper one, as in (0.8, 1)", "y_range")
    if options.get("log_y") and ends[0] <= 0:
        raise BadInput("y_range: with log_y it must start above 0", "y_range")
    return float(ends[0]), float(ends[1])
