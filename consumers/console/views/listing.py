"""The queue, and lists that come a page at a time."""

from collections.abc import Callable, Iterable
from datetime import tzinfo
from typing import Generic, TypeVar

from pydantic import BaseModel

from stream_gmm.detection.feedback import Verdict
from stream_gmm.incidents.incident import Incident, urgency

from ..store.calendar import DayCounts, calendar
from ..store.database import Database, scalar
from ..store.events import events_of
from ..store.incidents import incident
from ..store.links import account, users_of
from ..store.queue import Filters, Queue, Total
from ..store.verdicts import Judgement, history

T = TypeVar("T")

PAGE = 50


class Paged(BaseModel, Generic[T]):
    items: list[T]
    page: int
    """From 1."""
    first: int
    """The place of the first item in the whole list, from 1."""
    more: bool


def paged(fetch: Callable[[int, int], Iterable[T]], page: int, size: int = PAGE) -> Paged[T]:
    """One page of a list. `fetch` takes a limit and an offset."""
    skip = (page - 1) * size
    items = list(fetch(size + 1, skip))
    return Paged(items=items[:size], page=page, first=skip + 1, more=len(items) > size)


class CaseView(Incident):
    """A case is an incident together with the verdicts that analysts have given on it."""

    urgency: float
    verdict: Verdict
    verdicts: list[Judgement]
    """The latest first."""


def case(db: Database, incident_id: str) -> CaseView | None:
    verdict = scalar(db, "SELECT verdict FROM incidents WHERE incident_id = ?", incident_id)
    if not (verdict and (found := incident(db, incident_id))):
        return None
    verdicts = history(db, incident_id)
    return CaseView(**vars(found), urgency=urgency(found), verdict=verdict, verdicts=verdicts)


def cases(db: Database, incident_ids: Iterable[str]) -> Iterable[CaseView]:
    return filter(None, (case(db, each) for each in incident_ids))


class QueueView(BaseModel):
    incidents: Paged[CaseView]
    totals: dict[str, Total]
    calendar: list[DayCounts]
    """Counts the incidents with the chosen verdict, ignoring other filters. Empty in a search."""
    search_was_cut: bool
    is_player: bool
    is_link: bool
    """Whether the search is exactly a player's id, or a card's or a device's."""


def queue_view(db: Database, filters: Filters, zone: tzinfo, page: int) -> QueueView:
    queue, search = Queue(db, filters, zone), filters.q
    is_player = bool(search and (events_of(db, search, 1) or account(db, search).verdict))
    return QueueView(
        incidents=paged(lambda limit, skip: cases(db, queue.ids(limit, skip)), page),
        totals=queue.totals(),
        calendar=[] if search else calendar(db, filters.verdict, zone),
        search_was_cut=queue.search_was_cut,
        is_player=is_player,
        is_link=not is_player and bool(users_of(db, search, 1)),
    )
