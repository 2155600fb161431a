"""Draws with Matplotlib, as bare SVG that the page's own style sheet colours."""

import io
import math
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any
from xml.etree import ElementTree

import numpy as np
from markupsafe import Markup

from ...columns.arrays import Floats

Ticks = dict[float, str]
"""Labels by position."""

Trace = tuple[str, Floats, Floats]
"""A CSS class, and x and y. A line breaks where y is NaN."""

_WIDTH, _HEIGHT = 480, 220
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 22, 10, 26
"""Margins. All these lengths are in points, of which Matplotlib has 72 to the inch."""
_SETTINGS: Any = {"svg.fonttype": "none", "path.simplify": False}
_CLASS = "class:"
_one_at_a_time = Lock()
"""Matplotlib's settings and fonts are shared by all threads."""


def draw(traces: Sequence[Trace], x_ticks: Ticks, y_ticks: Ticks) -> Markup:
    """Draw the traces as one chart, whose vertical axis runs from the first tick to the last."""
    # Importing takes a third of a second, so a worker does it only if its page is opened.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with _one_at_a_time, rc_context(_SETTINGS), io.StringIO() as svg:
        figure = Figure(figsize=(_WIDTH / 72, _HEIGHT / 72), frameon=False)
        area = np.array([_LEFT, _BOTTOM, _WIDTH - _LEFT - _RIGHT, _HEIGHT - _BOTTOM - _TOP])
        axes = figure.add_axes(tuple(area / [_WIDTH, _HEIGHT, _WIDTH, _HEIGHT]), frameon=False)
        for role, x, y in traces:
            axes.plot(x, y, gid=_CLASS + role, clip_on=False)
        axes.set(xmargin=0.01, ylim=(min(y_ticks), max(y_ticks)), axisbelow=True)
        axes.tick_params(bottom=False, left=False, labelsize=12)
        axes.grid()
        for name, axis, ticks in (("x", axes.xaxis, x_ticks), ("y", axes.yaxis, y_ticks)):
            axis.set_gid(f"{_CLASS}axis {name}")
            axis.set_ticks(list(ticks), list(ticks.values()), parse_math=False)
        figure.savefig(svg, format="svg")
        return _bare(svg.getvalue())


def _bare(svg: str) -> Markup:
    """Keep the shapes and their places, and drop Matplotlib's styles, ids and metadata."""
    root = ElementTree.fromstring(svg)
    root[:] = root.findall("{*}g")
    for node in root.iter():
        name = node.get("id", "")
        node.tag = node.tag.rpartition("}")[2]
        node.attrib = {key: node.attrib[key] for key in ("viewBox", "d", "x", "y") if node.get(key)}
        if name.startswith(_CLASS):
            node.set("class", name.removeprefix(_CLASS))
    return Markup(" ".join(ElementTree.tostring(root, encoding="unicode").split()))


def bars(role: str, starts: Floats, width: float | Floats, heights: Floats) -> Trace:
    """The outline of a bar at each start, with a little room between neighbours."""
    corners = starts[:, None] + np.outer(width, [0.07, 0.07, 0.93, 0.93])
    return role, corners.ravel(), np.outer(heights, [0, 1, 1, 0]).ravel()


def steps(role: str, edges: Floats, heights: Floats) -> Trace:
    """A line that holds each height from one edge to the next."""
    return role, edges.repeat(2)[1:-1], heights.repeat(2)


def dots(role: str, x: Floats, y: Floats) -> Trace:
    """Lines of length zero, which the style sheet's round line caps turn into dots."""
    return role, x.repeat(3), np.outer(y, [1, 1, np.nan]).ravel()


def round_ticks(low: float, high: float, label: Callable[[float], str]) -> Ticks:
    """A few round numbers that reach from `low` or below to `high` or above.

    >>> list(round_ticks(0, 170, str))
    [0, 50, 100, 150, 200]
    """
    least = (high - low) / 5
    decade = 10 ** math.floor(math.log10(least))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least)
    steps = range(math.floor(low / step), math.ceil(high / step) + 1)
    return {number * step: label(number * step) for number in steps}
