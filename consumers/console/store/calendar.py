"""How many incidents of each kind there were on each recent day."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import get_args

from pydantic import BaseModel

from stream_gmm.detection.feedback import Verdict
from stream_gmm.incidents.incident import Kind
from stream_gmm.monitoring.report.wording import moment

from .database import Database, scalar

_DAYS = 31
MOST_A_DAY = 1000


class DayCounts(BaseModel):
    day: date
    incidents: dict[str, int]
    """By kind, those that were last seen on this day, counted up to `MOST_A_DAY`."""


def calendar(db: Database, verdict: str, zone: tzinfo) -> list[DayCounts]:
    """The month up to the latest incident that is not dated in the future."""
    query = "SELECT max(latest) FROM incidents WHERE latest > 0 AND latest <= ?"
    if not (latest := scalar(db, query, datetime.now(zone).timestamp())):
        return []
    last = moment(latest).astimezone(zone).date()
    verdicts = get_args(Verdict) if verdict == "all" else [verdict] * 3

    def count(kind: str, day: date) -> int:
        span = (datetime.combine(day, each, zone).timestamp() for each in (time.min, time.max))
        query = """SELECT count(*) FROM (SELECT 1 FROM incidents INDEXED BY filter_by_time
            WHERE verdict IN (?, ?, ?) AND kind = ? AND latest BETWEEN ? AND ? LIMIT ?)"""
        return int(scalar(db, query, *verdicts, kind, *span, MOST_A_DAY))

    days = [last - timedelta(days=ago) for ago in reversed(range(_DAYS))]
    return [
        DayCounts(day=day, incidents={kind: count(kind, day) for kind in get_args(Kind)})
        for day in days
    ]
