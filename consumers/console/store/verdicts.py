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
_ACCOUNTS = "(SELECT count(*) FROM mentions WHERE incident_id = ?1 AND member = 1)"


class Judgement(BaseModel):
    """A verdict on an incident, or a label from elsewhere."""

    verdict: Verdict
    time: datetime
    author: str
    note: str
    incident_id: str | None = None


def add_verdict(
    db: Database, incident_ids: Iterable[str], verdict: Verdict, author: str, note: str
) -> int:
    """Record a verdict on each of these incidents that exists, and return their number."""
    given = 0
    with transaction(db):
        now = datetime.now(UTC).timestamp()  # In whole microseconds, as the topic will have it.
        for incident_id in {shown_as(db, each) for each in incident_ids}:
            given += db.execute(
                f"""INSERT INTO verdicts SELECT incident_id, ?2, ?3, ?4, ?5, max(latest,
                    (SELECT ifnull(max(time), 0) FROM alerts WHERE incident_id = ?1)),
                    iif(kind = 'ring', {_ACCOUNTS}, NULL), FALSE, ?2
                FROM incidents WHERE incident_id = ?1""",
                (incident_id, now, verdict, author, note),
            ).rowcount
            update_verdict(db, incident_id)
    return given


def add_feedback(db: Database, records: Iterable[Feedback]) -> None:
    """Store records of the feedback topic. This is how a new store gets the verdicts back."""
    now, touched = time.time(), set()
    for each in records:
        said = each.time.timestamp(), each.verdict, each.author, each.note
        if each.incident_id:
            db.execute(
                """INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, NULL, TRUE, ?)
                ON CONFLICT DO UPDATE SET through = max(through, excluded.through)""",
                (each.incident_id, *said, each.timestamp.timestamp() if each.timestamp else 0, now),
            )
            touched.add(each.incident_id)
        elif each.player_id:
            query = "INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?, ?, ?)"
            db.execute(query, (each.player_id, *said, now))
    for incident_id in touched:
        update_verdict(db, incident_id)


def update_verdict(db: Database, incident_id: str) -> None:
    """Set an incident's verdict to the latest that was given, or reopen it if there is news.

    After "honest", any later alert is news, since the engine no longer flags the pattern that was
    judged. For a ring, so is a new account, whether it comes with a later alert or by a merge. An
    economy incident, such as a sale, is never reopened.
    """
    db.execute(
        f"""UPDATE incidents SET verdict = iif(
            last.accounts NOT NULL AND last.accounts < {_ACCOUNTS} OR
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
    """The verdicts on an incident and on all that were merged into it, the latest first."""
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
    """A feedback record for each alert that a verdict covers, or a single one if there is none.

    They are made on delivery, so that giving a verdict on thousands of alerts is quick.
    """
    said, judged, has_alerts = _judgement(verdict), verdict["incident_id"], False
    for (document,) in db.execute(
        f"""SELECT document FROM alerts WHERE incident_id = :shown AND +raised_in IN {FAMILY}
        AND ifnull(time <= :through, TRUE) ORDER BY time""",
        {"incident": judged, "shown": shown_as(db, judged), "through": verdict["through"]},
    ):
        alert, has_alerts = Alert.model_validate_json(document), True
        record = Feedback.on(alert, said.verdict, said.time, said.author, said.note)
        yield record.model_copy(update={"incident_id": judged})
    if not has_alerts:
        yield Feedback(player_id=None, feedback_id=judged, **said.model_dump())


def _judgement(row: Row) -> Judgement:
    return Judgement.model_validate({**dict(row), "time": moment(row["time"])})
