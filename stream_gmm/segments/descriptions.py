"""Segments in the user's units and words."""

from dataclasses import dataclass

import numpy as np

from ..columns.arrays import Floats
from ..events.currencies import Unit
from .forecast import ChurnForecast


@dataclass(frozen=True)
class Segment:
    id: int
    description: str
    players: float
    """The sum of its soft memberships."""
    spend: float
    """By its players in the last period, in `Status.unit`."""
    typical: dict[str, float]
    """By summary, in the user's units."""
    churn_rate: float | None
    """The expected share of its players who will churn; None until one horizon has passed."""


def describe(
    sample: ChurnForecast, counts: Floats, unit: Unit, horizon_days: float
) -> tuple[Segment, ...]:
    """`counts` says how many players each in the sample stands for."""
    players, churn = sample.summaries, sample.churn
    summaries = {
        "recent_spend": players.recent_spend / unit.dollars,
        "spend_per_active_day": players.daily_spend / unit.dollars,
        "active_days": players.active_days,
        "active_days_per_horizon": players.frequency(horizon_days),
        "recency_days": players.recency,
        "tenure_days": players.tenure,
    }
    # Typical values are means on the mixture's own scale, where no whale outweighs a segment.
    scales = np.array([unit.dollars, unit.dollars, 1, 1, 1, 1])
    logs = np.log1p(np.array(list(summaries.values())) * scales[:, None])

    def typical(weights: Floats) -> dict[str, float]:
        values = np.expm1(logs @ weights / weights.sum()) / scales
        return dict(zip(summaries, values.tolist(), strict=True))

    everyone = typical(counts)
    return tuple(
        Segment(
            id=place,
            description=_words(own := typical(weights), everyone, unit, horizon_days),
            players=size,
            spend=float(weights @ summaries["recent_spend"]),
            typical=own,
            churn_rate=None if np.isnan(churn[0]) else float(weights @ churn / size),
        )
        for place, weights in enumerate(sample.memberships.T * counts)
        if (size := float(weights.sum())) > 1e-6
    )


def _words(own: dict[str, float], everyone: dict[str, float], unit: Unit, horizon: float) -> str:
    days, recency, spend = own["active_days"], own["recency_days"], own["spend_per_active_day"]
    if recency > horizon:
        stage = "Dormant" if recency > 3 * horizon else "Lapsed"
    elif own["tenure_days"] < horizon / 2:
        stage = "New"
    else:
        stage = "Cooling" if recency > horizon / 2 else "Active"
    habit = "one-time" if days < 1.5 else "occasional" if days < 5 else "regular"
    usual = everyone["spend_per_active_day"]
    size = "top " if spend > 6 * usual else "big " if spend > 1.5 * usual else ""
    size = "small " if spend < usual / 1.5 else size
    money = f"{spend:,.{0 if spend >= 100 else 2}f} {unit.name}".strip()
    tenure = round(max(own["tenure_days"], days))
    activity = f"{days:,.0f} of their {tenure:,} days" if tenure > 1 else "their first day"
    last_seen = {0: "today", 1: "yesterday"}.get(round(recency), f"{recency:,.0f} days ago")
    who, what = ("spenders", f"{money} a day") if usual else ("players", "active")
    return f"{stage} {habit} {size}{who}: {what} on {activity}, last seen {last_seen}"
