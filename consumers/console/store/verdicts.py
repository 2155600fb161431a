"""Analysts' verdicts: their history, and the feedback records that carry them to the engine."""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from math import inf
from sqlite3 import Row

from pydantic import BaseModel

from stream_gmm.detection.alerts import Alert
from stream_gmm.detection.feedback import Feedback, Verdict
from stream_gmm.monitoring.report.wording import moment

from .database import Database, scalar, transaction
from .merges import FAMILY, shown_as

_AT_ONCE = 1000


class Judgement(BaseModel):
    """A verdict on an incident, or a label from elsewhere."""

    verdict: Verdict
    time: datetime
    author: str
    note: str
    incident_id: str | None = None


def give(
    db: Database, incident_ids: Iterable[str], verdict: Verdict, author: str, note: str
) -> int:
    """Record a verdict on each of these incidents that exists, and say how many did."""
    given = 0
    with transaction(db):
        now = datetime.now(UTC).timestamp()  # In whole microseconds, as the topic will have it.
        for incident_id in {shown_as(db, each) for each in incident_ids}:
            given += db.execute(
                """INSERT INTO verdicts SELECT incident_id, ?2, ?3, ?4, ?5, max(latest,
                    (SELECT ifnull(max(time), 0) FROM alerts WHERE incident_id = ?1)), FALSE, ?2
                FROM incidents WHERE incident_id = ?1""",
                (incident_id, now, verdict, author, note),
            ).rowcount
            settle(db, incident_id)
    return given


def add_feedback(db: Database, records: Iterable[Feedback]) -> None:
    """Take in what the feedback topic holds, which is how verdicts outlive the store."""
    now, touched = time.time(), set()
    for each in records:
        said = each.time.timestamp(), each.verdict, each.author, each.note
        if each.incident_id:
            db.execute(
                """INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, TRUE, ?)
                ON CONFLICT DO UPDATE SET through = max(through, excluded.through)""",
                (each.incident_id, *said, each.timestamp.timestamp() if each.timestamp else 0, now),
            )
            touched.add(each.incident_id)
        elif each.player_id:
            query = "INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?, ?, ?)"
            db.execute(query, (each.player_id, *said, now))
    for incident_id in touched:
        settle(db, incident_id)


def settle(db: Database, incident_id: str) -> None:
    """File an incident under its latest verdict.

    Later alerts open it again if they are news: any after "honest", since the engine no longer
    flags what was judged, and after "abuse" those of a ring's new accounts. A change in the
    economy, such as a sale, simply goes on.
    """
    db.execute(
        """UPDATE incidents SET verdict = iif(
            (kind = 'ring' OR kind = 'player' AND last.verdict = 'honest') AND EXISTS (
                SELECT * FROM alerts AS later WHERE incident_id = ?1 AND time > last.through
                AND (last.verdict = 'honest' OR NOT EXISTS (
                    SELECT * FROM alerts
                    WHERE player = later.player AND time <= last.through AND +incident_id = ?1))),
            'open', last.verdict)
        FROM (SELECT * FROM verdicts WHERE incident_id = ?1 ORDER BY time DESC LIMIT 1) AS last
        WHERE incidents.incident_id = ?1""",
        [incident_id],
    )


def history(db: Database, incident_id: str) -> list[Judgement]:
    """The latest first, with those on incidents that have since become part of this one."""
    query = f"SELECT * FROM verdicts WHERE incident_id IN {FAMILY} ORDER BY time DESC"
    return list(map(_judgement, db.execute(query, {"incident": incident_id})))


def labels(db: Database, player: str, limit: int) -> list[Judgement]:
    query = "SELECT * FROM labels WHERE player = ? ORDER BY time DESC LIMIT ?"
    return list(map(_judgement, db.execute(query, (player, limit))))


def undelivered(db: Database) -> int:
    return int(scalar(db, "SELECT count(*) FROM verdicts WHERE NOT delivered"))


def deliver(db: Database, send: Callable[[list[Feedback]], object], until: float = inf) -> None:
    """Pass on new verdicts, in order. If `send` raises, what it missed waits for the next call."""
    query = "SELECT rowid, * FROM verdicts WHERE NOT delivered AND time <= ? ORDER BY time"
    for verdict in db.execute(query, [until]).fetchall():
        records = _records(db, verdict)
        while some := list(islice(records, _AT_ONCE)):
            send(some)
        db.execute("UPDATE verdicts SET delivered = TRUE WHERE rowid = ?", [verdict["rowid"]])


def all_feedback(db: Database) -> Iterator[Feedback]:
    for verdict in db.execute("SELECT * FROM verdicts ORDER BY time"):
        yield from _records(db, verdict)


def _records(db: Database, verdict: Row) -> Iterator[Feedback]:
    """One for each alert. They are made late, so that a click on a bot's thousands is quick."""
    said, judged, bare = _judgement(verdict), verdict["incident_id"], True
    for (document,) in db.execute(
        f"""SELECT document FROM alerts WHERE incident_id = :shown AND +raised_in IN {FAMILY}
        AND ifnull(time <= :through, TRUE) ORDER BY time""",
        {"incident": judged, "shown": shown_as(db, judged), "through": verdict["through"]},
    ):
        alert, bare = Alert.model_validate_json(document), False
        record = Feedback.on(alert, said.verdict, said.time, said.author, said.note)
        yield record.model_copy(update={"incident_id": judged})
    if bare:
        yield Feedback(player_id=None, feedback_id=judged, **said.model_dump())


def _judgement(row: Row) -> Judgement:
    return Judgement.model_validate({**dict(row), "time": moment(row["time"])})
