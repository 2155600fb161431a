"""One player, and the accounts behind one card or device."""

from datetime import datetime, tzinfo

from pydantic import BaseModel, Field

from ..store.database import Database
from ..store.events import Event, events_of, first_seen
from ..store.forecasts import Forecast, forecast_of
from ..store.links import Account, Link, account, links_of, partners_of, users_of
from ..store.queue import incidents_of
from ..store.verdicts import Judgement, labels
from .habits import SAMPLE, Habits, habits
from .listing import CaseView, Paged, cases, paged

MOST_LISTED = 25
"""Of a player's incidents, labels, links and partners."""
_ACCOUNTS_A_LINK = 6


class PlayerView(BaseModel):
    player_id: str
    first_seen: datetime | None
    forecast: Forecast | None
    habits: Habits | None
    incidents: list[CaseView]
    labels: list[Judgement]
    links: list[Link]
    partners: list[Account]
    events: Paged[Event]
    charted: list[Event] = Field(exclude=True)


def player_view(
    db: Database, player: str, zone: tzinfo, page: int, since: datetime | None
) -> PlayerView | None:
    """The events are the latest first, or with `since` in order from then on."""

    def some_events(limit: int, skip: int) -> list[Event]:
        if since:
            return events_of(
                db, player, limit, skip=skip, since=since.timestamp(), latest_first=False
            )
        return events_of(db, player, limit, skip=skip)

    latest = events_of(db, player, SAMPLE)
    view = PlayerView(
        player_id=player,
        first_seen=first_seen(db, player),
        forecast=forecast_of(db, player),
        habits=habits(latest, zone),
        incidents=list(cases(db, incidents_of(db, player, MOST_LISTED))),
        labels=labels(db, player, MOST_LISTED),
        links=links_of(db, player, MOST_LISTED, _ACCOUNTS_A_LINK),
        partners=partners_of(db, player, MOST_LISTED),
        events=paged(some_events, page),
        charted=latest,
    )
    return (
        view if latest or view.incidents or view.forecast or view.labels or view.partners else None
    )


class User(Account):
    first_seen: datetime | None


class LinkView(BaseModel):
    value: str
    accounts: Paged[User]


def link_view(db: Database, value: str, page: int) -> LinkView:
    def some_users(limit: int, skip: int) -> list[User]:
        players = users_of(db, value, limit, skip)
        return [
            User(**vars(account(db, each)), first_seen=first_seen(db, each)) for each in players
        ]

    return LinkView(value=value, accounts=paged(some_users, page))
