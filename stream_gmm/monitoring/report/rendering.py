"""Fills in the templates, which escape all text that came from a user."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from ...segments.descriptions import Segment
from ..backtest import BacktestResult
from .amount_chart import AmountChart
from .drawing import draw, round_ticks
from .page import Page
from .time_charts import TimeCharts
from .wording import brief, count, day, money, percent


def render(page: Page, *, source: str = "", show_players: bool = False, trouble: str = "") -> str:
    """A whole page, with no script and nothing to fetch.

    Without `show_players` it holds no player id, and no value from any one record.
    `trouble` is why a worker is not ready.
    """
    return _template().render(
        **vars(page),
        source=source,
        show_players=show_players,
        trouble=trouble,
        now=datetime.now(UTC),
        churn=_churn(page.status.segments),
        over_time=TimeCharts(page.buckets) if page.tally.judged else None,
        amount_chart=AmountChart(page.amounts) if page.amounts.any() else None,
        precision_chart=_precision_chart,
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {each.__name__: each for each in (brief, count, day, money, percent)}
    return environment.get_template("page.html")


def _churn(segments: Sequence[Segment]) -> float | None:
    """The share of all players, once it is known."""
    known = [(each.players, each.churn_rate) for each in segments if each.churn_rate is not None]
    players = sum(size for size, _ in known)
    return sum(size * rate for size, rate in known) / players if players else None


def _precision_chart(result: BacktestResult) -> Markup:
    assert result.curve is not None
    # Precision holds from the recall before, as it does in the average.
    recall, precision = result.curve.T
    traces = [("model", np.append(0, recall.repeat(2)[:-1]), precision.repeat(2))]
    if result.precision is not None:
        traces.append(("threshold", np.full(2, result.recall), np.full(2, result.precision)))
    ticks = round_ticks(0, 1, percent)
    return draw(traces, ticks, ticks)
