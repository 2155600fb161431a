"""Adds up the parts of one incident, which several workers report under one id."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, TypeVar

from .incident import MAX_LISTED, Incident, Money, Movement, Point
from .sentences import summary

Figures = TypeVar("Figures", Movement, Point)


def combine(parts: Sequence[Incident]) -> Incident:
    """Give the latest message of each part. Workers have different players, so counts add."""
    if len(parts) == 1:
        return parts[0]
    parts = sorted(parts, key=lambda part: (part.p_value, part.part))
    # A worker that has merged its part elsewhere counts it there, and the rest is to follow.
    targets = [part.merged_into for part in parts if part.merged_into]
    if remaining := [part for part in parts if not part.merged_into]:
        parts, targets = remaining, []
    currencies = dict.fromkeys(money.currency for part in parts for money in part.money)
    movements = [part.movement for part in parts if part.movement]
    shared = {(each.field, each.value): each for part in parts for each in part.shared}
    whole = parts[0].model_copy(
        update={
            **_sums(parts, "players", "alerts", "at_stake", "priority", "revision"),
            **_span(parts),
            "open": any(part.open for part in parts),
            "major": any(part.major for part in parts),
            "money": [_money(parts, currency) for currency in currencies],
            "player_ids": _listed(part.player_ids for part in parts)[:MAX_LISTED],
            "alert_ids": _listed(part.alert_ids for part in parts)[:MAX_LISTED],
            "shared": list(shared.values())[:MAX_LISTED],
            "movement": _movement(movements) if movements else None,
            "movements": max(part.movements for part in parts),
            "merged": _listed(part.merged for part in parts),
            "merged_into": min(targets, default=None),
            "part": 0,
        }
    )
    whole.summary = summary(whole)
    return whole


def _money(parts: Sequence[Incident], currency: str | None) -> Money:
    sums = [money for part in parts for money in part.money if money.currency == currency]
    return Money(currency=currency, **_sums(sums, "money_in", "money_out", "traded", "shortfall"))


def _movement(movements: list[Movement]) -> Movement:
    """The largest, with all that are of the same thing."""
    main = max(movements, key=lambda each: each.events)
    identity = {"type", "currency", "item", "measure"}
    same = [it for it in movements if all(getattr(it, n) == getattr(main, n) for n in identity)]
    points = [point for each in same for point in each.series]
    width = max((point.end - point.start for point in points), default=None)
    spans: dict[float, list[Point]] = {}
    for point in sorted(points, key=lambda each: each.start):
        assert width
        spans.setdefault(point.start.timestamp() // width.total_seconds(), []).append(point)
    series = [_figures(span, main, len(same)) for span in spans.values()]
    return _figures(same, main, len(same)).model_copy(
        update={**_sums(same, "players", "total"), "series": series}
    )


def _figures(parts: Sequence[Figures], main: Movement, workers: int) -> Figures:
    events = sum(part.events for part in parts)
    if main.measure == "amount":
        actual = sum(part.actual * part.events for part in parts) / events
        expected = sum(part.expected * part.events for part in parts) / events
    else:
        highest = sorted((part.actual, part.expected) for part in parts)
        # Each worker sees its share of a crowd, and all of a player's repeats.
        added = highest[-workers if main.measure == "crowd" else -1 :]
        actual, expected = map(sum, zip(*added, strict=True))
    figures = {"events": events, "actual": actual, "expected": expected}
    return parts[0].model_copy(update=figures | _span(parts))


def _sums(parts: Sequence[object], *names: str) -> dict[str, Any]:
    return {name: sum(getattr(part, name) for part in parts) for name in names}


def _span(parts: Sequence[Incident | Movement | Point]) -> dict[str, datetime | None]:
    return {
        "start": min((part.start for part in parts if part.start), default=None),
        "end": max((part.end for part in parts if part.end), default=None),
    }


def _listed(lists: Iterable[list[str]]) -> list[str]:
    return list(dict.fromkeys(each for ids in lists for each in ids))


class Latest:
    """Turns the changes of a whole log into each incident once, as it ended."""

    def __init__(self) -> None:
        self._parts: dict[str, dict[int, Incident]] = {}

    def add(self, changes: Iterable[Incident]) -> list[Incident]:
        """Give those that are now final. A ring may come back, so it waits for the end."""
        final = []
        for change in changes:
            parts = self._parts.setdefault(change.incident_id, {})
            parts[change.part] = change
            if change.merged_into or (change.kind == "player" and not change.open):
                del parts[change.part]
                final += [] if change.merged_into else [change]
            if not parts:
                del self._parts[change.incident_id]
        return final

    def rest(self) -> list[Incident]:
        """All the others, in an order that does not depend on batches."""
        wholes = [combine(list(parts.values())) for parts in self._parts.values()]
        return sorted(wholes, key=lambda it: (str(it.start), it.incident_id))
