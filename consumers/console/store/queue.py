"""Finds incidents: filters, search, order and paging."""

import json
import re
from collections.abc import Iterator
from datetime import date, datetime, time, tzinfo
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field

from stream_gmm.detection.feedback import Verdict
from stream_gmm.incidents.incident import Incident, Kind

from .database import Database, column, scalar

MOST_COUNTED = 10_000
"""Counting and searching stop here, which bounds a page's time however much is stored."""
_SHORTEST_PREFIX = 4
_MAJOR_DOLLARS = 1000
"""Added for a bot, a large ring or an exploit, which does more harm than the money so far."""
_EVEN_ODDS = 1e-4
"""The p-value at which an incident's money counts half."""


def urgency(incident: Incident) -> float:
    """The money at stake, discounted as far as chance could explain the incident.

    Each alert adds a dollar, so that incidents which moved no money are ranked too.
    """
    stake = incident.priority + incident.alerts + _MAJOR_DOLLARS * incident.major
    return stake / (1 + incident.p_value / _EVEN_ODDS)


class Filters(BaseModel, allow_inf_nan=False, str_strip_whitespace=True):
    """The queue's query string."""

    q: str = Field("", max_length=500)
    verdict: Verdict | Literal["all"] = "open"
    kind: Kind | None = None
    at_least: float | None = None
    """Money at stake, in US dollars."""
    since: date | None = None
    until: date | None = None
    """Both days are included."""
    sort: Literal["urgency", "money", "latest"] = "urgency"


class Total(BaseModel):
    incidents: int
    at_stake: float | None
    """None where there are more than `MOST_COUNTED` incidents."""


class Queue:
    """The incidents that pass some filters, in their order."""

    def __init__(
        self, db: Database, filters: Filters, zone: tzinfo, *, whole: bool = False
    ) -> None:
        """A search goes through the newest `MOST_COUNTED` matches, unless `whole`."""
        self._db, self._filters = db, filters
        found = _search(db, filters.q, -1 if whole else MOST_COUNTED) if filters.q else None
        self.search_was_cut = not whole and len(found or ()) >= MOST_COUNTED
        since, until = filters.since, filters.until
        conditions = {
            "number IN (SELECT value FROM json_each(?))": None
            if found is None
            else json.dumps(found),
            "kind = ?": filters.kind,
            "money >= ?": filters.at_least,
            "latest >= ?": since and datetime.combine(since, time.min, zone).timestamp(),
            "start <= ?": until and datetime.combine(until, time.max, zone).timestamp(),
        }
        self._conditions = {sql: [value] for sql, value in conditions.items() if value is not None}

    def totals(self) -> dict[str, Total]:
        """For each verdict, under the other filters."""
        totals = {}
        for verdict in get_args(Verdict):
            rows, values = self._rows("verdict", verdict)
            query = f"SELECT count(*), total(money) FROM (SELECT money FROM {rows} LIMIT ?)"
            count, money = self._db.execute(query, [*values, MOST_COUNTED + 1]).fetchone()
            totals[verdict] = Total(
                incidents=count, at_stake=money if count <= MOST_COUNTED else None
            )
        return totals

    def ids(self, limit: int = -1, skip: int = 0) -> Iterator[str]:
        return self._ordered("DESC", {}, limit, skip)

    def neighbours(self, incident_id: str) -> tuple[str | None, str | None]:
        """Those before and after an incident's place, though it may not pass the filters itself."""
        key = f"({self._filters.sort}, number)"
        query = f"SELECT {key.strip('()')} FROM incidents WHERE incident_id = ?"
        place = list(self._db.execute(query, [incident_id]).fetchone())
        before = self._ordered("ASC", {f"{key} > (?, ?)": place}, 1)
        after = self._ordered("DESC", {f"{key} < (?, ?)": place}, 1)
        return next(before, None), next(after, None)

    def _ordered(
        self, direction: str, more: dict[str, list[Any]], limit: int, skip: int = 0
    ) -> Iterator[str]:
        sort = self._filters.sort
        rows, values = self._rows(sort, self._filters.verdict, more)
        order = f"{sort} {direction}, number {direction}"
        query = f"SELECT number FROM {rows} ORDER BY {order} LIMIT ? OFFSET ?"
        for (number,) in self._db.execute(query, [*values, limit, skip]):
            yield scalar(self._db, "SELECT incident_id FROM incidents WHERE number = ?", number)

    def _rows(
        self, index: str, verdict: str, more: dict[str, list[Any]] | None = None
    ) -> tuple[str, list[Any]]:
        """SQL for the rows, and its values. All users' text is among the values."""
        conditions = self._conditions | (more or {})
        if verdict != "all":
            conditions["verdict = ?"] = [verdict]
        # The planner has no statistics, and would choose to sort hundreds of thousands of rows.
        route = "NOT INDEXED" if self._filters.q else f"INDEXED BY by_{index}"
        where = " AND ".join(conditions) or "TRUE"
        values = [value for values in conditions.values() for value in values]
        return f"incidents {route} WHERE {where}", values


def incidents_of(db: Database, player: str, limit: int) -> list[str]:
    """The latest first."""
    query = """SELECT incident_id FROM mentions CROSS JOIN incidents USING (incident_id)
        WHERE value = ? AND member ORDER BY latest DESC LIMIT ?"""
    return column(db, query, player, limit)


def _search(db: Database, text: str, limit: int) -> list[int]:
    """Incidents that hold an id that starts with the text, or else a summary with its words."""
    last = text + chr(0x10FFFF) * (len(text) >= _SHORTEST_PREFIX)
    found = column(
        db,
        """SELECT number FROM mentions CROSS JOIN incidents USING (incident_id)
        WHERE value BETWEEN ? AND ? LIMIT ?""",
        *(text, last, limit),
    )
    phrases = [" ".join(re.findall(r"[^\W_]+", word)) for word in text.split()]
    if words := " ".join(f'"{phrase}"' for phrase in phrases if phrase):
        query = "SELECT rowid FROM summaries WHERE summaries MATCH ? ORDER BY rowid DESC LIMIT ?"
        found += column(db, query, words, limit)
    return found
