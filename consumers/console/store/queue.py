"""Finds incidents: filters, search, order and paging."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, tzinfo
from functools import cache
from typing import Any, Literal, TypeAlias, get_args

from pydantic import BaseModel, Field

from stream_gmm.detection.feedback import Verdict
from stream_gmm.incidents.incident import Kind

from .database import Database, column, scalar

MOST_COUNTED = 10_000
"""Counting and searching stop here, which bounds a page's time however much is stored."""
_Conditions: TypeAlias = dict[str, Sequence[Any]]
"""Pieces of SQL, each with the values for its question marks."""
_AMONG = "number IN (SELECT value FROM json_each(?))"
_SHORTEST_PREFIX = 4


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
    """The incidents that pass some filters, in their order.

    There are two query plans. If few incidents match, a filter's index finds them, and they are
    sorted. If many do, a scan of the sort order's index soon fills a page. SQLite has no statistics
    to choose by, so the matches are counted first.
    """

    def __init__(
        self, db: Database, filters: Filters, zone: tzinfo, *, whole: bool = False
    ) -> None:
        """A search goes through the newest `MOST_COUNTED` matches, unless `whole`."""
        self._db, self._filters = db, filters
        self._matches = cache(self._count_matches)
        found = _search(db, filters.q, -1 if whole else MOST_COUNTED) if filters.q else None
        self.search_was_cut = not whole and len(found or ()) >= MOST_COUNTED
        since, until = filters.since, filters.until
        conditions = {
            _AMONG: None if found is None else json.dumps(found),
            "money >= ?": filters.at_least,
            "latest >= ?": since and datetime.combine(since, time.min, zone).timestamp(),
            "start <= ?": until and datetime.combine(until, time.max, zone).timestamp(),
        }
        self._conditions: _Conditions = {
            "kind IN (?, ?, ?)": [filters.kind] * 3 if filters.kind else get_args(Kind),
            **{sql: [value] for sql, value in conditions.items() if value is not None},
        }

    def totals(self) -> dict[str, Total]:
        """The total for each verdict, of the incidents that pass the other filters."""
        return {verdict: self._matches(verdict)[0] for verdict in get_args(Verdict)}

    def ids(self, limit: int = -1, skip: int = 0) -> Iterator[str]:
        return self._ordered("DESC", {}, limit, skip)

    def neighbours(self, incident_id: str) -> tuple[str | None, str | None]:
        """The ids before and after an incident, which need not pass the filters itself."""
        key = f"{self._filters.sort}, number"
        query = f"SELECT {key} FROM incidents WHERE incident_id = ?"
        place = list(self._db.execute(query, [incident_id]).fetchone())
        before = self._ordered("ASC", {f"({key}) > (?, ?)": place}, 1)
        after = self._ordered("DESC", {f"({key}) < (?, ?)": place}, 1)
        return next(before, None), next(after, None)

    def _count_matches(self, verdict: str) -> tuple[Total, str]:
        """The total, and a JSON list of the row numbers of the incidents that were counted."""
        by_money = self._filters.at_least and not self._filters.since
        conditions = self._conditions | _having(verdict)
        rows, values = _rows("filter_by_money" if by_money else "filter_by_time", conditions)
        count, money, numbers = self._db.execute(
            f"""SELECT count(*), total(money), json_group_array(number)
            FROM (SELECT number, money FROM {rows} LIMIT ?)""",
            [*values, MOST_COUNTED + 1],
        ).fetchone()
        return Total(incidents=count, at_stake=money if count <= MOST_COUNTED else None), numbers

    def _ordered(
        self, direction: str, more: _Conditions, limit: int, skip: int = 0
    ) -> Iterator[str]:
        sort, verdict = self._filters.sort, self._filters.verdict
        total, numbers = self._matches(verdict)
        few = total.incidents <= MOST_COUNTED
        conditions = {_AMONG: [numbers]} if few else self._conditions | _having(verdict)
        rows, values = _rows(f"by_{sort}", conditions | more)
        order = f"{sort} {direction}, number {direction}"
        query = f"SELECT number FROM {rows} ORDER BY {order} LIMIT ? OFFSET ?"
        for (number,) in self._db.execute(query, [*values, limit, skip]):
            yield scalar(self._db, "SELECT incident_id FROM incidents WHERE number = ?", number)


def _having(verdict: str) -> _Conditions:
    return {"verdict IN (?, ?, ?)": get_args(Verdict) if verdict == "all" else [verdict] * 3}


def _rows(index: str, conditions: _Conditions) -> tuple[str, list[Any]]:
    """SQL from the table's name to the conditions, and its values. Users' text is only in those."""
    route = "NOT INDEXED" if _AMONG in conditions else f"INDEXED BY {index}"
    values = [value for values in conditions.values() for value in values]
    return f"incidents {route} WHERE {' AND '.join(conditions)}", values


def incidents_of(db: Database, player: str, limit: int) -> list[str]:
    """The ids of a player's incidents, the latest first."""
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
