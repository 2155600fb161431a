"""Draws with pygal, as bare SVG that the page's own style sheet colours."""

import math
import sys
from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element

import numpy as np
import pygal
from markupsafe import Markup

from ...columns.arrays import Floats

# For its map plug-ins, pygal adds an import hook of an obsolete kind that breaks other importers.
sys.meta_path[:] = [hook for hook in sys.meta_path if type(hook).__module__ != "pygal"]

Ticks = dict[float, str]
"""Labels by position."""

Trace = tuple[str, Floats, Floats]
"""A CSS class, and x and y. A line breaks where y is NaN."""


def draw(traces: Sequence[Trace], x_ticks: Ticks, y_ticks: Ticks) -> Markup:
    """The vertical axis runs from the first tick to the last."""
    chart = pygal.XY(
        width=480,
        height=220,
        margin=8,
        margin_right=24,
        range=(min(y_ticks), max(y_ticks)),
        x_labels=[{"value": at, "label": label} for at, label in x_ticks.items()],
        # Equally long labels give all charts the same margin, so that their axes line up.
        y_labels=[{"value": at, "label": label.rjust(4)} for at, label in y_ticks.items()],
        style=pygal.style.Style(label_font_size=15),
        show_x_labels=bool(x_ticks),
        truncate_label=-1,
        show_legend=False,
        show_dots=False,
        allow_interruptions=True,
        disable_xml_declaration=True,
        no_prefix=True,
        css=[],
        js=[],
    )
    for role, x, y in traces:
        heights = [None if math.isnan(height) else height for height in y.tolist()]
        chart.add(role, list(zip(x.tolist(), heights, strict=True)))
    chart.add_xml_filter(lambda svg: _bare(svg, [role for role, _, _ in traces]))
    return Markup(chart.render())


def _bare(svg: Element, roles: Sequence[str]) -> Element:
    """Drop pygal's styles, script and tooltips, and name each series by its role."""
    del svg.attrib["id"]
    for parent in list(svg.iter()):
        for child in [child for child in parent if child.tag in ("defs", "title")]:
            parent.remove(child)
    for number, role in enumerate(roles):
        for node in svg.iter("g"):
            if f"serie-{number}" in node.get("class", "").split():
                node.set("class", role)
    return svg


def bars(role: str, starts: Floats, width: float, heights: Floats) -> Trace:
    """The outline of a bar at each start, with a little room between neighbours."""
    corners = np.add.outer(starts, np.multiply([0.07, 0.07, 0.93, 0.93], width))
    return role, corners.ravel(), np.outer(heights, [0, 1, 1, 0]).ravel()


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
