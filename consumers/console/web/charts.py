"""The console's charts, in the report's style."""

import math
from collections.abc import Sequence
from datetime import tzinfo
from statistics import NormalDist, mode
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from stream_gmm.columns.arrays import Bools, Floats
from stream_gmm.detection.alerts import Alert
from stream_gmm.events.durations import HOUR, MINUTE
from stream_gmm.incidents.incident import Incident, Movement
from stream_gmm.monitoring.report.drawing import Ticks, bars, dots, draw, round_ticks, steps
from stream_gmm.monitoring.report.time_charts import calendar_ticks
from stream_gmm.monitoring.report.timeline import BAR_SECONDS
from stream_gmm.monitoring.report.wording import brief, moment, percent, span

from ..store.events import Event
from ..store.flows import Hour

_AMOUNT_BARS, _MOST_BARS = 30, 110
_SLIGHT = 0.01
"""A component with less weight than this does not widen the axis."""
_NARROWEST = 1e-6


def expected_amounts(alert: Alert, events: Sequence[Event]) -> Markup | None:
    """Mark an alert's amount on the expected mixture, over a histogram of the player's amounts."""
    mixture = [
        (
            each.weight,
            NormalDist(math.log10(each.median), max(each.log_deviation / math.log(10), _NARROWEST)),
        )
        for each in alert.expected
        if each.median > 0
    ]
    if not (mixture and alert.amount):
        return None
    amount = math.log10(abs(alert.amount))
    alike = (e for e in events if (e.type, e.currency) == (alert.type, alert.currency))
    own = [math.log10(abs(each.amount)) for each in alike if each.amount and not each.alert_id]
    reach = [
        n.mean + 3 * side * n.stdev for weight, n in mixture if weight > _SLIGHT for side in (-1, 1)
    ]
    low, high = min([amount, *own, *reach]) - 0.2, max([amount, *own, *reach]) + 0.2
    edges = np.linspace(low, high, _AMOUNT_BARS + 1)
    seen = np.histogram(own, edges)[0] / max(len(own), 1)
    # At each point of the curve, the probability of a bar that would be centred there.
    middles, half = np.linspace(low, high, 5 * _AMOUNT_BARS), (edges[1] - edges[0]) / 2
    parts = [
        weight * np.array([normal.cdf(x + half) - normal.cdf(x - half) for x in middles.tolist()])
        for weight, normal in mixture
    ]
    whole = np.sum(parts, axis=0)
    heights = round_ticks(0, max(*seen, *whole, 0.01), percent)
    traces = [
        bars("events", edges[:-1], 2 * half, seen),
        *(("component", middles, part) for part in parts),
        ("model", middles, whole),
        ("marker", np.full(2, amount), np.array([0, max(heights)])),
    ]
    return draw(traces, _within(_log_ticks(low, high), low, high), heights)


def amounts_over_time(currency: str | None, events: Sequence[Event], zone: tzinfo) -> Markup | None:
    points = [
        (each.time.timestamp(), math.log10(abs(each.amount)), bool(each.alert_id))
        for each in events
        if each.amount and each.currency == currency
    ]
    if len(points) < 2:
        return None
    times, amounts, flagged = np.array(points).T
    first, last = times.min() - MINUTE, times.max() + MINUTE
    traces = [
        ("extent", np.array([first, last]), amounts[:1].repeat(2)),
        dots("ordinary", times[flagged == 0], amounts[flagged == 0]),
        dots("alerted", times[flagged == 1], amounts[flagged == 1]),
    ]
    return draw(
        traces, _time_ticks(first, last, zone), _log_ticks(amounts.min(), amounts.max() + 0.01)
    )


class Counts(NamedTuple):
    chart: Markup
    step: str
    """What one bar covers."""


def flow_over_time(hours: Sequence[Hour], incident: Incident, by_sum: bool, zone: tzinfo) -> Counts:
    assert incident.start and incident.end
    times = np.array([each.start.timestamp() for each in hours])
    during = (times > incident.start.timestamp() - HOUR) & (times <= incident.end.timestamp())
    sizes = np.array([each.total if by_sum else each.events for each in hours], np.float64)
    return _bars_over_time(times, sizes, during, HOUR, zone)


def alerts_over_time(times: Sequence[float], zone: tzinfo) -> Counts:
    ones = np.ones(len(times))
    return _bars_over_time(np.array(times), ones, ones > 0, MINUTE, zone)


def events_over_time(events: Sequence[Event], zone: tzinfo) -> Counts:
    times, flagged = np.array([(each.time.timestamp(), bool(each.alert_id)) for each in events]).T
    return _bars_over_time(times, np.ones(len(times)), flagged > 0, MINUTE, zone)


def _bars_over_time(
    times: Floats, sizes: Floats, marked: Bools, finest: int, zone: tzinfo
) -> Counts:
    first, last = times.min(), times.max()
    width = next(each for each in BAR_SECONDS if each >= max((last - first) / _MOST_BARS, finest))
    start = first - (first + _offset(first, zone)) % width
    edges = start + width * np.arange(-1, max((last - start) // width + 3, 10))
    every, some = (np.histogram(times, edges, weights=each)[0] for each in (sizes, sizes * marked))
    traces = [bars("events", edges[:-1], width, every), bars("flags", edges[:-1], width, some)]
    heights = round_ticks(0, max(5, every.max()), brief)
    return Counts(draw(traces, _time_ticks(edges[0], edges[-1], zone), heights), span(width))


def main_currency(events: Sequence[Event]) -> str | None:
    """The commonest currency of the flagged events or, if none is flagged, of all."""
    flagged = [each for each in events if each.alert_id]
    return mode(each.currency for each in flagged or events)


def movement_over_time(movement: Movement, zone: tzinfo) -> Markup:
    rows = [(p.start.timestamp(), p.end.timestamp(), p.actual, p.expected) for p in movement.series]
    starts, ends, actual, expected = np.array(rows).T
    traces = [
        bars("flags", starts, ends - starts, actual),
        steps("expected", np.append(starts, ends[-1]), expected),
    ]
    heights = round_ticks(0, max(*actual, *expected) or 1, brief)
    return draw(traces, _time_ticks(starts[0], ends[-1], zone), heights)


def _log_ticks(low: float, high: float) -> Ticks:
    """Round amounts that reach from 10 ** `low` or below to 10 ** `high` or above."""
    factors = (1, 2, 5) if high - low < 1.5 else (1, 3) if high - low < 3 else (1,)
    powers = range(math.floor(low), math.ceil(high) + 7, math.ceil((high - low) / 6) or 1)
    places = np.add.outer(powers, np.log10(factors)).ravel()
    kept = places[max(places.searchsorted(low, "right") - 1, 0) : places.searchsorted(high) + 1]
    return {place: brief(10 ** min(place, 308)) for place in kept.tolist()}


def _time_ticks(first: float, last: float, zone: tzinfo) -> Ticks:
    shift = _offset(last, zone)
    ticks = calendar_ticks(first + shift, last + shift)
    return _within({at - shift: label for at, label in ticks.items()}, first, last)


def _offset(time: float, zone: tzinfo) -> float:
    offset = moment(time).astimezone(zone).utcoffset()
    return offset.total_seconds() if offset else 0


def _within(ticks: Ticks, low: float, high: float) -> Ticks:
    return {at: label for at, label in ticks.items() if low <= at <= high}
