"""Erases players, and keeps the topics from bringing them back."""

import json
import math
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from string import punctuation
from typing import Any

import numpy as np

from stream_gmm.columns.texts import Texts
from stream_gmm.detection.feedback import Feedback

from .database import Database, column, connect, fact, scalar, set_fact, transaction
from .events import PARTNER
from .incidents import index_incident
from .merges import FAMILY

ERASED = "(erased)"
_SENTENCES = ("summary", "text")
_IDS = ("counterparty", "value", "actual", "typical")
_PURGE_IS_DUE = "purge is due"
_EVERYONE = """SELECT player FROM events UNION SELECT player FROM forecasts
    UNION SELECT player FROM labels UNION SELECT value FROM links WHERE field = ?
    UNION SELECT value FROM mentions"""


def forget(path: Path, players: Sequence[str]) -> None:
    """Erase all that the store at `path`, if there is one, holds of these players."""
    if not path.exists():
        return
    with connect(path) as db:
        with transaction(db):
            _remember(db, dict.fromkeys(Texts.of(players).keys.tolist(), time.time()))
            for player in players:
                _erase(db, player, math.inf)
        _purge(db)


def honour(db: Database, erasures: Mapping[int, float]) -> None:
    """Erase players who are known only by the hashes of their ids, each with the time of asking."""
    latest = max(erasures.values(), default=None)
    if latest != fact(db, "latest erasure"):
        with transaction(db):
            _remember(db, erasures)
        found = erased(db, column(db, _EVERYONE, PARTNER))
        with transaction(db):
            erase_again(db, found)
            set_fact(db, "latest erasure", latest)
            set_fact(db, _PURGE_IS_DUE, True)
    if fact(db, _PURGE_IS_DUE):
        _purge(db)


def _remember(db: Database, erasures: Mapping[int, float]) -> None:
    keys = np.array(list(erasures), np.uint64).view(np.int64).tolist()
    db.executemany(
        "INSERT INTO forgotten VALUES (?, ?) ON CONFLICT DO UPDATE SET time = max(time, ?2)",
        zip(keys, erasures.values(), strict=True),
    )


def _purge(db: Database) -> None:
    """Until they are merged or emptied, the search index and the log hold deleted text."""
    set_fact(db, _PURGE_IS_DUE, False)
    db.execute("INSERT INTO summaries (summaries) VALUES ('optimize')")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def erase_again(db: Database, players: Iterable[str | None]) -> None:
    """Call it in the transaction that stored records of these players.

    What a player does after the erasure is kept, or asking for one would hide an abuser for good.
    """
    for player, when in erased(db, players).items():
        _erase(db, player, when)


def erased(db: Database, players: Iterable[str | None]) -> dict[str, float]:
    """Those of these players who have been erased, and when."""
    if not scalar(db, "SELECT 1 FROM forgotten"):
        return {}
    named = [player for player in set(players) if player]
    by_key = dict(zip(Texts.of(named).keys.view(np.int64).tolist(), named, strict=True))
    query = "SELECT key, time FROM forgotten WHERE key IN (SELECT value FROM json_each(?))"
    return {by_key[key]: when for key, when in db.execute(query, [json.dumps(list(by_key))])}


def without_erased(db: Database, record: Feedback) -> Feedback | None:
    """Nothing if it is about an erased player. Otherwise its note may still have named one."""
    words = {word.strip(punctuation) for word in record.note.split()}
    gone = erased(db, [record.player_id, *words])
    if record.time.timestamp() <= gone.get(record.player_id or "", -math.inf):
        return None
    for player in gone.keys() & words:
        record = record.model_copy(update={"note": _blanked(record.note, player)})
    return record


def _blanked(text: str, player: str) -> str:
    """The id counts only as a whole word, and not as a part of a number."""
    return re.sub(rf"(?<![\w.,]){re.escape(player)}(?!\w|[.,]\d)", ERASED, text)


def _erase(db: Database, player: str, before: float) -> None:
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
        db.execute(
            "DELETE FROM mentions WHERE value = ? AND incident_id = ?", (player, incident_id)
        )
        if own:
            for table in ("incidents", "parts", "alerts", "mentions", "verdicts"):
                db.execute(f"DELETE FROM {table} WHERE incident_id = ?", [incident_id])
        else:
            _leave(db, incident_id, player)


def _leave(db: Database, incident_id: str, player: str) -> None:
    """Take a player's id out of an incident that is also about others."""

    def without(value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: without(each, key) for key, each in value.items()}
        if isinstance(value, list):
            return [without(each) for each in value if name != "player_ids" or each != player]
        if name in _SENTENCES:
            return _blanked(value, player)
        return ERASED if name in _IDS and value == player else value

    family = {"incident": incident_id}
    for table in ("parts", "alerts"):
        query = f"SELECT rowid, document FROM {table} WHERE incident_id IN {FAMILY}"
        for row, document in db.execute(query, family).fetchall():
            if (after := without(before := json.loads(document))) != before:
                db.execute(
                    f"UPDATE {table} SET document = ? WHERE rowid = ?", (json.dumps(after), row)
                )
    query = f"SELECT rowid, note FROM verdicts WHERE incident_id IN {FAMILY}"
    for row, note in db.execute(query, family).fetchall():
        db.execute("UPDATE verdicts SET note = ? WHERE rowid = ?", (_blanked(note, player), row))
    if scalar(db, "SELECT 1 FROM incidents WHERE incident_id = ?", incident_id):
        index_incident(db, incident_id)
