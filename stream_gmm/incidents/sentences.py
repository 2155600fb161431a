"""What an incident is, in one plain sentence made of its own figures."""

from datetime import datetime

from ..detection.explain.wording import counted, money, rounded, within
from .incident import Incident, Movement
from .parameters import REPEAT_WINDOW

_VERBS = {"payment": "cost", "sink": "cost", "source": "paid", "payout": "paid", "reversal": "paid"}


def summary(incident: Incident) -> str:
    """A player's incident keeps the summary that it has: that of its most unlikely alert."""
    if incident.movement:
        others = incident.movements - 1
        also = f". {others:,} other {'flow or item' if others == 1 else 'flows or items'} moved too"
        return _movement(incident.movement) + also * (others > 0)
    if incident.kind == "player":
        return incident.summary
    ties = [f'{each.field} "{each.value}"' for each in incident.shared]
    if len(ties) > 2:
        ties[1:] = [f"{len(ties) - 1:,} more"]
    linked = "linked" if incident.players > 1 else "linked to others"
    through = f" through {' and '.join(ties)}" if ties else ""
    alerts = counted(incident.alerts, "alert") + _during(incident.start, incident.end)
    return f"{counted(incident.players, 'account')} {linked}{through}, with {alerts}"


def _movement(it: Movement) -> str:
    name = f'"{it.item or it.type}"' if it.item or it.type else "An event"
    usually = "where its flow is usually" if it.item and it.of_flow else "usually"
    if it.measure == "amount":
        change = f"{_VERBS.get(it.role or '', 'was for')} {_sum(it.actual, it, 4)} on average, "
        change += f"{usually} about {_sum(it.expected, it, 4)}"
    elif it.measure == "repeats":
        change = f"came up to {it.actual:,.0f} times {within(REPEAT_WINDOW)} for one player, "
        change += f"{usually} {'once' if it.expected < 1.5 else counted(it.expected, 'time')}"
    else:
        change = f"had up to {it.actual:,.0f} players in an hour, "
        change += f"{usually} no more than about {max(it.expected, 1):,.0f}"
    players = f" of {counted(it.players, 'player')}" if it.players else ""
    since = f" from {it.start:%Y-%m-%d %H:%M} UTC" if it.start else ""
    worth = f", {_sum(it.total, it, 12)} in all" if it.total else ""
    extent = f"{counted(it.events, 'event')}{players}{_during(it.start, it.end)}{since}{worth}"
    return f"{name} {change}: {extent}"


def _sum(amount: float, movement: Movement, digits: int) -> str:
    return money(rounded(amount, digits), movement.currency or "")


def _during(start: datetime | None, end: datetime | None) -> str:
    return f" {within((end - start).total_seconds())}" if start and end and end > start else ""
