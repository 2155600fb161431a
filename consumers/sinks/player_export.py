"""Players as CSV: each one's segment, churn risk, and the summaries behind them."""

import logging
from collections.abc import Iterator
from typing import TextIO

import numpy as np

from stream_gmm.columns.arrays import Floats, Ints
from stream_gmm.columns.texts import Texts
from stream_gmm.engine import Engine
from stream_gmm.events.currencies import Unit
from stream_gmm.segments import SEGMENTS, ChurnForecast

from .csv_columns import Column, csv_lines
from .spreadsheet import as_text

_log = logging.getLogger(__name__)

_HEADER = (
    "player_id,segment,churn_probability,revenue_at_risk,segment_name,membership,"
    "transactions,spend,recent_spend,active_days,recency_days,tenure_days,currency,paid,returned"
)
_AT_ONCE = 8192


def write_players(engine: Engine, file: TextIO, rows: Ints | None = None) -> None:
    """Write these rows of the player table, or all. What is not known yet is left empty."""
    segments, unit = engine.segments, engine.unit
    if segments.obstacle:
        _log.warning("churn is not known", extra={"cause": segments.obstacle})
    named = {each.id: each.name for each in segments.status(unit, thorough=True)}
    names = Texts.of([named.get(segment, "") for segment in range(SEGMENTS)])
    has_unverified = engine.table["unverified"].any()
    file.write(_HEADER + ",unverified_spend" * int(has_unverified) + "\n")
    for part in _in_parts(np.arange(len(segments)) if rows is None else rows):
        columns = _columns(forecast := segments.outlook(part), names, unit)
        if has_unverified:
            columns.append(_money(forecast.unverified / unit.dollars))
        file.write(csv_lines(columns).decode())


def _columns(forecast: ChurnForecast, names: Texts, unit: Unit) -> list[Column]:
    players, memberships = forecast.summaries, forecast.memberships
    segment, membership = memberships.argmax(axis=1), memberships.max(axis=1)
    return [
        Texts.of(list(map(as_text, forecast.ids.tolist()))),
        np.where(membership > 0, segment, np.nan),
        forecast.churn.round(6),
        _money(forecast.revenue_at_risk / unit.dollars),
        names.take(segment),
        membership.round(3),
        forecast.transactions,
        _money(forecast.spend / unit.dollars),
        _money(players.recent_spend / unit.dollars),
        players.active_days.round(1),
        players.recency.round(2),
        players.tenure.round(2),
        Texts.of([as_text(unit.name)]).take(np.zeros_like(segment)),
        _money(forecast.paid / unit.dollars),
        _money(forecast.returned / unit.dollars),
    ]


def most_at_risk(engine: Engine, count: int) -> Ints:
    """So many rows of the player table, the greatest revenue at risk first."""
    segments, risk = engine.segments, np.zeros(len(engine.segments))
    spend = np.concatenate([[], *map(segments.recent_spend, _in_parts(np.arange(len(risk))))])
    # No more than a player's recent spend is at risk, so most players need no forecast.
    for part in _in_parts(np.argsort(-spend)[: np.count_nonzero(spend)]):
        if np.count_nonzero(risk > spend[part[0]]) >= count:
            break
        risk[part] = segments.outlook(part).revenue_at_risk
    return np.argsort(-risk, kind="stable")[:count]


def _in_parts(rows: Ints) -> Iterator[Ints]:
    return (rows[start : start + _AT_ONCE] for start in range(0, len(rows), _AT_ONCE))


def _money(amounts: Floats) -> Floats:
    """Round off the noise of sums and rates: to cents, or six digits if that keeps more."""
    scale = 10 ** (5 - np.floor(np.log10(np.abs(amounts).clip(0.001, 1000))))
    return np.asarray(np.rint(amounts * scale) / scale + 0.0)  # Adding zero turns -0 into 0.
