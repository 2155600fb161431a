"""Fills in the templates, which escape all text that came from a user."""

import time
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ...events.roles import Role
from ..backtest import BacktestResult
from .amount_chart import AmountChart
from .drawing import dots, draw, round_ticks
from .page import Page
from .time_charts import TimeCharts
from .vitals import Vitals
from .wording import FILTERS, percent

TEMPLATES = PackageLoader(__package__)
OPTIONS: dict[str, Any] = {
    "autoescape": True,
    "undefined": StrictUndefined,
    "trim_blocks": True,
    "lstrip_blocks": True,
}
_environment = Environment(loader=TEMPLATES, **OPTIONS)
_environment.filters |= FILTERS

STATUS_SCRIPT = TEMPLATES.get_source(_environment, "status.js")[0]


def render(
    page: Page, *, source: str = "", show_players: bool = False, interrupted: bool = False
) -> str:
    """A report: a whole page, with no script and nothing to fetch.

    Without `show_players` it holds no player id, and no value from any one record.
    """
    return _fill("report.html", page, show_players, source=source, interrupted=interrupted)


def render_sections(page: Page, *, show_players: bool = False) -> Markup:
    """The figures and charts of a report, which take tens of milliseconds to draw."""
    return Markup(_fill("sections.html", page, show_players))


def render_status(vitals: Vitals, sections: Markup) -> str:
    """The status page: the current health of the process, above sections rendered earlier."""
    return _environment.get_template("status.html").render(
        vitals=vitals, sections=sections, script=Markup(STATUS_SCRIPT), now=time.time()
    )


def _fill(template: str, page: Page, show_players: bool, **more: object) -> str:
    return _environment.get_template(template).render(
        **vars(page),
        **more,
        show_players=show_players,
        Role=Role,
        over_time=TimeCharts(page.buckets) if page.tally.judged else None,
        amount_chart=AmountChart(page.amounts) if page.amounts.any() else None,
        precision_chart=_precision_chart,
    )


def _precision_chart(result: BacktestResult) -> Markup:
    assert result.curve is not None
    # Precision holds from the recall before, as it does in the average.
    recall, precision = result.curve.T
    traces = [("model", np.append(0, recall.repeat(2)[:-1]), precision.repeat(2))]
    if result.precision is not None:
        traces.append(dots("threshold", np.array([result.recall]), np.array([result.precision])))
    ticks = round_ticks(0, 1, percent)
    return draw(traces, ticks, ticks)
