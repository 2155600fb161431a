"""One incident, with the evidence that a verdict needs."""

from datetime import datetime, tzinfo
from functools import partial

from pydantic import BaseModel, Field

from stream_gmm.detection.alerts import Alert

from ..store.database import Database
from ..store.events import Event, events_of, first_seen
from ..store.forecasts import Forecast, forecast_of
from ..store.incidents import alert_of, alert_times, alerts_of, count_alerts, members
from ..store.links import Link, has_used, links_of
from ..store.queue import Queue, incidents_of
from .habits import SAMPLE, Habits, habits
from .listing import Case, Paged, cases, paged

_BEFORE, _DURING, _AFTER = 10, 40, 5
"""How many of the player's events are listed."""
_ALERTS, _ACCOUNTS, _OTHERS = 10, 20, 5
MOST_CHARTED = 20_000
_INSTANT = 1e-3
"""A margin for the rounding of times, in seconds."""


class Member(BaseModel):
    player_id: str
    first_seen: datetime | None
    alerts: int
    shares: list[str]
    """Which of the values that tie the ring together this account has used."""


class Suspect(BaseModel):
    """The player of the alert that is being looked at."""

    player_id: str
    before: list[Event]
    during: list[Event]
    more_during: bool
    after: list[Event]
    new_values: dict[str, list[str]]
    """By field, the values during the incident that none of the events behind `habits` had."""
    habits: Habits | None
    """Before the incident."""
    forecast: Forecast | None
    links: list[Link]
    """Those that other accounts have used too."""
    other_incidents: list[Case]
    charted: list[Event] = Field(exclude=True)


class IncidentView(BaseModel):
    incident: Case
    previous: str | None
    next: str | None
    """Its neighbours in the queue, under the request's filters."""
    alert: Alert | None
    alerts: Paged[Alert]
    accounts: Paged[Member]
    player: Suspect | None
    alert_times: list[float] = Field(exclude=True)


def incident_view(
    db: Database, case: Case, queue: Queue, zone: tzinfo, alert_id: str, alerts: int, accounts: int
) -> IncidentView:
    """`alerts` and `accounts` are the pages of those lists."""
    name = case.incident_id
    alert = alert_of(db, name, alert_id)
    previous, following = queue.neighbours(name)

    def some_members(limit: int, skip: int) -> list[Member]:
        return [_member(db, case, player) for player in members(db, name, limit, skip)]

    return IncidentView(
        incident=case,
        previous=previous,
        next=following,
        alert=alert,
        alerts=paged(partial(alerts_of, db, name), alerts, _ALERTS),
        accounts=paged(some_members, accounts, _ACCOUNTS),
        player=_suspect(db, case, alert.player_id, zone) if alert and alert.player_id else None,
        alert_times=alert_times(db, name, MOST_CHARTED) if case.kind == "ring" else [],
    )


def _member(db: Database, case: Case, player: str) -> Member:
    return Member(
        player_id=player,
        first_seen=first_seen(db, player),
        alerts=count_alerts(db, case.incident_id, player),
        shares=[each.value for each in case.shared if has_used(db, player, each.value)],
    )


def _suspect(db: Database, case: Case, player: str, zone: tzinfo) -> Suspect:
    start = case.start.timestamp() - _INSTANT if case.start else 0
    end = case.end.timestamp() + _INSTANT if case.end else 0
    before = events_of(db, player, SAMPLE, before=start)
    during = events_of(db, player, SAMPLE // 2, since=start, before=end, latest_first=False)
    after = events_of(db, player, _AFTER, since=end, latest_first=False)
    others = [each for each in incidents_of(db, player, _OTHERS + 1) if each != case.incident_id]
    return Suspect(
        player_id=player,
        before=before[:_BEFORE][::-1],
        during=during[:_DURING],
        more_during=len(during) > _DURING,
        after=after,
        new_values=_new_values(before, during),
        habits=habits(before, zone),
        forecast=forecast_of(db, player),
        links=[link for link in links_of(db, player, 50, _OTHERS) if link.others][:_OTHERS],
        other_incidents=list(cases(db, others[:_OTHERS])),
        charted=[*before, *during, *after],
    )


def _new_values(before: list[Event], during: list[Event]) -> dict[str, list[str]]:
    """A field that never had a value before has no new ones."""
    earlier, later = (
        {pair for each in part for pair in each.fields.items()} for part in (before, during)
    )
    return {
        name: sorted(new)
        for name in sorted({name for name, _ in earlier})
        if (new := [v for field, v in later - earlier if field == name and isinstance(v, str)])
    }
