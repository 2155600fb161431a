"""Erases players, and keeps the topics from bringing them back."""

import json
import math
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from stream_gmm.columns.texts import Texts
from stream_gmm.detection.feedback import Feedback

from .database import Database, column, connect, fact, scalar, set_fact, transaction
from .events import PARTNER
from .redaction import ERASED, redact_incident, redact_notes, redacted, words_of

_PURGE_IS_DUE = "purge is due"
_EVERYONE = """SELECT player FROM events UNION SELECT player FROM forecasts
    UNION SELECT player FROM labels UNION SELECT value FROM links WHERE field = ?
    UNION SELECT value FROM mentions"""
_NOTES = "SELECT note FROM verdicts UNION SELECT note FROM labels"


def forget(path: Path, players: Sequence[str]) -> None:
    """Erase all that the store at `path`, if there is one, holds of these players."""
    if not path.exists():
        return
    with connect(path) as db:
        with transaction(db):
            _remember(db, dict.fromkeys(Texts.of(players).keys.tolist(), time.time()))
            for player in players:
                _erase(db, player, math.inf)
                redact_notes(db, player)
        _purge(db)


def apply_erasures(db: Database, erasures: Mapping[int, float]) -> None:
    """Erase the players of the snapshot folder's list, which has a hash and a time for each."""
    # The latest time alone would miss an erasure from a machine whose clock is behind.
    checksum = math.fsum(erasures.values())
    if checksum != fact(db, "erasures applied", 0):
        with transaction(db):
            _remember(db, erasures)
        in_notes = words_of(" ".join(column(db, _NOTES)))
        found = _erased(db, [*column(db, _EVERYONE, PARTNER), *in_notes])
        with transaction(db):
            for player, when in found.items():
                _erase(db, player, when)
                redact_notes(db, player)
            set_fact(db, "erasures applied", checksum)
            set_fact(db, _PURGE_IS_DUE, True)
    if fact(db, _PURGE_IS_DUE):
        _purge(db)


def erase_again(db: Database, players: Iterable[str | None]) -> None:
    """Erase those of these players who were erased before. Call it after storing their records.

    What a player does after the erasure is kept, or asking for one would hide an abuser for good.
    """
    for player, when in _erased(db, players).items():
        _erase(db, player, when)


def without_erased(db: Database, record: Feedback) -> Feedback | None:
    """None if the record is about an erased player. Otherwise, erased ids leave its note."""
    words = words_of(record.note)
    gone = _erased(db, [record.player_id, *words])
    if record.time.timestamp() <= gone.get(record.player_id or "", -math.inf):
        return None
    for player in gone.keys() & words:
        record = record.model_copy(update={"note": redacted(record.note, player)})
    return record


def _remember(db: Database, erasures: Mapping[int, float]) -> None:
    keys = np.array(list(erasures), np.uint64).view(np.int64).tolist()
    db.executemany(
        "INSERT INTO forgotten VALUES (?, ?) ON CONFLICT DO UPDATE SET time = max(time, ?2)",
        zip(keys, erasures.values(), strict=True),
    )


def _erased(db: Database, players: Iterable[str | None]) -> dict[str, float]:
    """Those of these players who have been erased, and when."""
    if not scalar(db, "SELECT 1 FROM forgotten"):
        return {}
    named = [player for player in set(players) if player]
    by_key = dict(zip(Texts.of(named).keys.view(np.int64).tolist(), named, strict=True))
    query = "SELECT key, time FROM forgotten WHERE key IN (SELECT value FROM json_each(?))"
    return {by_key[key]: when for key, when in db.execute(query, [json.dumps(list(by_key))])}


def _erase(db: Database, player: str, before: float) -> None:
    """Delete a player's rows and own incidents up to a time, and redact the shared incidents."""
    values = {"player": player, "before": before, "partner": PARTNER, "erased": ERASED}
    for statement in (
        """UPDATE events SET counterparty = :erased WHERE counterparty = :player AND time <= :before
        AND player IN (SELECT player FROM links WHERE value = :player AND field = :partner)""",
        "DELETE FROM links WHERE value = :player AND field = :partner AND first <= :before",
        "DELETE FROM links WHERE player = :player AND first <= :before",
        "DELETE FROM events WHERE player = :player AND time <= :before",
        "DELETE FROM alerts WHERE player = :player AND ifnull(time, 0) <= :before",
        "DELETE FROM labels WHERE player = :player AND time <= :before",
        "DELETE FROM forecasts WHERE player = :player AND stored <= :before",
    ):
        db.execute(statement, values)
    query = """SELECT incident_id, member AND kind = 'player' FROM mentions
        LEFT JOIN incidents USING (incident_id) WHERE value = ? AND ifnull(start, 0) <= ?"""
    for incident_id, own in db.execute(query, (player, before)).fetchall():
        set_fact(db, _PURGE_IS_DUE, True)
        if own:
            for table in ("incidents", "parts", "alerts", "mentions", "verdicts"):
                db.execute(f"DELETE FROM {table} WHERE incident_id = ?", [incident_id])
        else:
            redact_incident(db, incident_id, player)


def _purge(db: Database) -> None:
    """Remove deleted text from the search index and the write-ahead log, which still hold it."""
    set_fact(db, _PURGE_IS_DUE, False)
    db.execute("INSERT INTO summaries (summaries) VALUES ('optimize')")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
