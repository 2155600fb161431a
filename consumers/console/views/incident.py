"""One incident, with the evidence that a verdict needs."""

from datetime import datetime, tzinfo
from functools import partial

from pydantic import BaseModel, Field

from stream_gmm.detection.alerts import Alert
from stream_gmm.events.durations import DAY

from ..store.database import Database
from ..store.events import Event, events_of, first_seen
from ..store.flows import Hour, hours_of, total_of_player
from ..store.forecasts import Forecast, forecast_of
from ..store.incidents import alert_of, alert_times, alerts_of, count_alerts, members
from ..store.links import Link, links_of, used_by
from ..store.queue import Queue, incidents_of
from .habits import SAMPLE, Habits, habits
from .listing import CaseView, Paged, cases, paged

_BEFORE, _DURING, _AFTER = 10, 40, 5
"""How many of the player's events are listed."""
_ALERTS, _ACCOUNTS, _OTHERS = 10, 100, 5
_DAYS_BEFORE = 3
_MOST_CHARTED = 20_000
_INSTANT = 1e-3
"""A margin for the rounding of times, in seconds."""


class Participant(BaseModel):
    player_id: str
    first_seen: datetime | None
    alerts: int
    shares: list[str]
    """Which of the values that tie the ring together this account has used."""
    events: int | None
    total: float | None
    """In an economy incident, the account's stored events of that flow or item, and their sum."""


class PlayerEvidence(BaseModel):
    """What is known of the player whose alert the page shows."""

    player_id: str
    before: list[Event]
    during: list[Event]
    more_during: bool
    after: list[Event]
    new_values: dict[str, list[str]]
    """By field, the values during the incident that none of the events behind `habits` had."""
    habits: Habits | None
    """From the events before the incident."""
    forecast: Forecast | None
    links: list[Link]
    """The player's cards and devices that other accounts have used too."""
    other_incidents: list[CaseView]
    charted: list[Event] = Field(exclude=True)


class IncidentView(BaseModel):
    incident: CaseView
    previous: str | None
    next: str | None
    """Its neighbours in the queue, under the request's filters."""
    alert: Alert | None
    alerts: Paged[Alert]
    accounts: Paged[Participant]
    player: PlayerEvidence | None
    flow: list[Hour]
    """For an economy incident, what moved, from some days before it to a day after."""
    alert_times: list[float] = Field(exclude=True)


def incident_view(
    db: Database,
    case: CaseView,
    queue: Queue,
    zone: tzinfo,
    alert_id: str,
    alerts_page: int,
    accounts_page: int,
) -> IncidentView:
    name = case.incident_id
    alert = alert_of(db, name, alert_id)
    previous, following = queue.neighbours(name)

    # An economy incident shows a player only if that player's alert was asked for.
    player = alert.player_id if alert and (alert_id or case.kind != "economy") else None

    def some_members(limit: int, skip: int) -> list[Participant]:
        return [_participant(db, case, player) for player in members(db, name, limit, skip)]

    listed = paged(some_members, accounts_page, _ACCOUNTS)
    listed.items.sort(key=lambda each: (-(each.total or 0), -each.alerts))
    start, end = _span(case)
    before = max(_DAYS_BEFORE * DAY, end - start)

    return IncidentView(
        incident=case,
        previous=previous,
        next=following,
        alert=alert,
        alerts=paged(partial(alerts_of, db, name), alerts_page, _ALERTS),
        accounts=listed,
        flow=hours_of(db, case.movement, start - before, end + DAY) if case.movement else [],
        player=_player_evidence(db, case, player, zone) if player else None,
        alert_times=alert_times(db, name, _MOST_CHARTED) if case.kind == "ring" else [],
    )


def _span(case: CaseView) -> tuple[float, float]:
    if not (case.start and case.end):
        return 0, 0
    return case.start.timestamp() - _INSTANT, case.end.timestamp() + _INSTANT


def _participant(db: Database, case: CaseView, player: str) -> Participant:
    movement = case.movement
    events, total = (
        total_of_player(db, movement, player, *_span(case)) if movement else (None, None)
    )
    return Participant(
        player_id=player,
        first_seen=first_seen(db, player),
        alerts=count_alerts(db, case.incident_id, player),
        shares=used_by(db, player, [each.value for each in case.shared]),
        events=events,
        total=total,
    )


def _player_evidence(db: Database, case: CaseView, player: str, zone: tzinfo) -> PlayerEvidence:
    start, end = _span(case)
    before = events_of(db, player, SAMPLE, before=start)
    during = events_of(db, player, SAMPLE // 2, since=start, before=end, latest_first=False)
    after = events_of(db, player, _AFTER, since=end, latest_first=False)
    others = [each for each in incidents_of(db, player, _OTHERS + 1) if each != case.incident_id]
    return PlayerEvidence(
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
    """For each field that occurs `before`, the texts that first occur `during`."""
    earlier, later = (
        {pair for each in part for pair in each.fields.items()} for part in (before, during)
    )
    return {
        name: sorted(new)
        for name in sorted({name for name, _ in earlier})
        if (new := [v for field, v in later - earlier if field == name and isinstance(v, str)])
    }
