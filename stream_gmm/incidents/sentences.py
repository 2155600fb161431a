"""What an incident is, in one plain sentence made of its own figures."""

from datetime import datetime

from ..events.durations import DAY, HOUR, MINUTE
from .incident import Incident, Movement
from .parameters import REPEAT_WINDOW

_VERBS = {"payment": "cost", "sink": "cost", "source": "paid", "payout": "paid", "reversal": "paid"}


def summary(incident: Incident) -> str:
    """A player's incident keeps the summary that it has: that of its most unlikely alert."""
    if incident.movement:
        others = incident.movements - 1
        also = f". {_counted(others, 'other flow or item', 'other flows or items')} moved too"
        return _movement(incident.movement) + also * (others > 0)
    if incident.kind == "player":
        return incident.summary
    ties = [f'{each.field} "{each.value}"' for each in incident.shared]
    if len(ties) > 2:
        ties[1:] = [f"{len(ties) - 1:,} more"]
    linked = "linked" if incident.players > 1 else "linked to others"
    through = f" through {' and '.join(ties)}" if ties else ""
    alerts = _counted(incident.alerts, "alert") + _during(incident.start, incident.end)
    return f"{_counted(incident.players, 'account')} {linked}{through}, with {alerts}"


def _movement(it: Movement) -> str:
    name = f'"{it.item or it.type}"' if it.item or it.type else "An event"
    usually = "where its flow is usually" if it.item and it.of_flow else "usually"
    players = f" of {_counted(it.players, 'player')}" if it.players else ""
    since = f" from {it.start:%Y-%m-%d %H:%M} UTC" if it.start else ""
    worth = f", {_money(it.total, it.currency)} in all" if it.total else ""
    extent = f"{_counted(it.events, 'event')}{players}{_during(it.start, it.end)}{since}{worth}"
    if it.measure == "amount":
        verb = _VERBS.get(it.role or "", "was for")
        change = f"{verb} {_money(it.actual, it.currency)} on average, "
        change += f"{usually} about {_money(it.expected, it.currency, digits=4)}"
    elif it.measure == "repeats":
        change = f"came up to {it.actual:,.0f} times in {_duration(REPEAT_WINDOW)} for one player, "
        change += f"{usually} " + ("once" if it.expected < 1.5 else f"{it.expected:,.0f} times")
    else:
        change = f"had up to {it.actual:,.0f} players in an hour, "
        change += f"{usually} no more than about {max(it.expected, 1):,.0f}"
    return f"{name} {change}: {extent}"


def _money(amount: float, currency: str | None, digits: int = 15) -> str:
    """
    >>> [_money(amount, "GOLD") for amount in (9000.4, 49.99, 5, 0.004)]
    ['9,000 GOLD', '49.99 GOLD', '5 GOLD', '0.004 GOLD']
    """
    amount = float(f"{amount:.{digits}g}")
    if 0 < amount < 0.1 or amount >= 1e15:
        figure = f"{amount:.3g}"
    else:
        figure = f"{amount:,.{0 if amount >= 1000 else 2}f}".removesuffix(".00")
    return f"{figure} {currency or ''}".rstrip()


def _counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _during(start: datetime | None, end: datetime | None) -> str:
    return (
        f" in {_duration((end - start).total_seconds())}" if start and end and end > start else ""
    )


def _duration(seconds: float) -> str:
    for length, name in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")):
        if seconds >= 2 * length:
            return _counted(round(seconds / length), name)
    return _counted(max(round(seconds), 1), "second")
