"""Segments in the user's units and words."""

from collections import Counter
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ..columns.arrays import Floats
from ..events.currencies import Unit
from .forecast import ChurnForecast

Typical: TypeAlias = dict[str, float]


@dataclass(frozen=True)
class Segment:
    """The players for whom it is the likeliest segment. Money is in `Status.unit`."""

    id: int
    description: str
    players: float
    spend: float
    """In the last horizon, net of what went back."""
    typical: Typical
    """By summary, in the user's units."""
    churn_rate: float | None
    """The expected share of its players who will churn; None until one horizon has passed."""
    revenue_at_risk: float | None = None
    paid: float = 0
    """In all."""
    returned: float = 0
    """In all."""
    active_players: float = 0
    """Those seen in the last horizon. The others have churned already."""
    leaving_players: float | None = None
    """How many of the active ones are expected to churn."""
    estimated: bool = False
    """Whether the figures come from a sample of the players."""

    @property
    def name(self) -> str:
        """No other segment has it."""
        return self.description.partition(":")[0]


def describe(
    sample: ChurnForecast, counts: Floats, unit: Unit, horizon_days: float
) -> tuple[Segment, ...]:
    """`counts` says how many players each in the sample stands for."""
    players, known = sample.summaries, not np.isnan(sample.churn[0])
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

    def typical(weights: Floats) -> Typical:
        values = np.expm1(logs @ weights / weights.sum()) / scales
        return dict(zip(summaries, values.tolist(), strict=True))

    likeliest, active = sample.memberships.argmax(axis=1), players.recency <= horizon_days
    members = {place: counts * (likeliest == place) for place in np.unique(likeliest).tolist()}
    typicals, pays = {place: typical(each) for place, each in members.items()}, sample.paid > 0
    usual = typical(counts * pays)["spend_per_active_day"] if pays.any() else 0
    labels = {
        place: _label(typicals[place], each @ pays / each.sum(), usual, horizon_days)
        for place, each in members.items()
    }
    names = _names(typicals, labels, unit)
    return tuple(
        Segment(
            id=place,
            description=f"{names[place]}: {_habits(typicals[place], names[place], unit)}",
            players=float(weights.sum()),
            spend=float(weights @ summaries["recent_spend"]),
            typical=typicals[place],
            churn_rate=float(weights @ sample.churn / weights.sum()) if known else None,
            revenue_at_risk=float(weights @ sample.revenue_at_risk / unit.dollars)
            if known
            else None,
            paid=float(weights @ sample.paid / unit.dollars),
            returned=float(weights @ sample.returned / unit.dollars),
            active_players=float(weights @ active),
            leaving_players=float(weights @ (sample.churn * active)) if known else None,
            estimated=bool((counts != 1).any()),
        )
        for place, weights in members.items()
    )


def _names(typicals: dict[int, Typical], labels: dict[int, str], unit: Unit) -> dict[int, str]:
    """Segments with the same label are told apart by the trait in which they differ most."""
    names = {}
    for place, own in typicals.items():
        alike = [typicals[other] for other in labels if labels[other] == labels[place]]
        traits = _traits(own, unit)
        trait = max(traits, key=lambda name: np.std(np.log1p([each[name] for each in alike])))
        names[place] = f"{labels[place]} ({traits[trait]})" if len(alike) > 1 else labels[place]
    uses = Counter(names.values())
    return {place: f"{name} #{place}" if uses[name] > 1 else name for place, name in names.items()}


def _label(own: Typical, paying: float, usual: float, horizon: float) -> str:
    """`paying` is the share of its players who have paid, and `usual` what a payer spends a day."""
    days, recency, spend = own["active_days"], own["recency_days"], own["spend_per_active_day"]
    if recency > horizon:
        stage = "Dormant" if recency > 3 * horizon else "Lapsed"
    elif own["tenure_days"] < horizon / 2:
        stage = "New"
    else:
        stage = "Cooling" if recency > horizon / 2 else "Active"
    habit = "one-time" if days < 1.5 else "occasional" if days < 5 else "regular"
    if not usual:
        return f"{stage} {habit} players"
    if paying < 0.5:
        return f"{stage} {habit} {'non-payers' if paying < 0.05 else 'mostly non-payers'}"
    size = "top " if spend > 6 * usual else "big " if spend > 1.5 * usual else ""
    return f"{stage} {habit} {'small ' if spend < usual / 1.5 else size}spenders"


def _traits(own: Typical, unit: Unit) -> dict[str, str]:
    spend, recency = own["spend_per_active_day"], own["recency_days"]
    money = f"{spend:,.{0 if spend >= 100 else 2}f} {unit.name.replace(':', ' ')}".strip()
    last_seen = {0: "today", 1: "yesterday"}.get(round(recency), f"{recency:,.0f} days ago")
    return {
        "spend_per_active_day": f"{money} a day",
        "recency_days": f"last seen {last_seen}",
        "active_days": f"active on {own['active_days']:,.0f} days",
        "tenure_days": f"joined {own['tenure_days']:,.0f} days ago",
    }


def _habits(own: Typical, name: str, unit: Unit) -> str:
    """What the name has not said."""
    days, traits = own["active_days"], _traits(own, unit)
    tenure = round(max(own["tenure_days"], days))
    activity = f"{days:,.0f} of their {tenure:,} days" if tenure > 1 else "their first day"
    spend, recency = traits["spend_per_active_day"], traits["recency_days"]
    what = spend if "spenders" in name and spend not in name else "active"
    return f"{what} on {activity}" + ("" if recency in name else f", {recency}")
