"""Which accounts are tied together by a card, a device or a trade."""

import json
from datetime import datetime

from pydantic import BaseModel

from stream_gmm.detection.feedback import Verdict
from stream_gmm.monitoring.report.wording import moment

from .database import Database, column, scalar
from .events import PARTNER
from .queue import MOST_COUNTED


class Account(BaseModel):
    player_id: str
    verdict: Verdict | None
    """The worst among its incidents, or None. An economy incident counts only once it has been
    judged abuse, since it may be a sale."""


class Link(BaseModel):
    field: str
    value: str
    first_used: datetime
    others: int
    """How many other accounts have used it, counted up to `MOST_COUNTED`."""
    accounts: list[Account]
    """Some of them."""


def account(db: Database, player: str) -> Account:
    query = """SELECT verdict FROM mentions CROSS JOIN incidents USING (incident_id)
        WHERE value = ? AND member AND (kind != 'economy' OR verdict = 'abuse')
        ORDER BY verdict = 'honest', verdict LIMIT 1"""
    return Account(player_id=player, verdict=scalar(db, query, player))


def links_of(db: Database, player: str, limit: int, accounts: int) -> list[Link]:
    """A player's cards and devices, the newest first."""
    query = "SELECT * FROM links WHERE player = ? AND field != ? ORDER BY first DESC LIMIT ?"
    others = "SELECT player FROM links WHERE value = ? AND field = ? AND player != ? LIMIT ?"
    return [
        Link(
            field=field,
            value=value,
            first_used=moment(first),
            others=scalar(
                db, f"SELECT count(*) FROM ({others})", value, field, player, MOST_COUNTED
            ),
            accounts=[
                account(db, each) for each in column(db, others, value, field, player, accounts)
            ],
        )
        for value, field, _, first, _ in db.execute(query, (player, PARTNER, limit))
    ]


def partners_of(db: Database, player: str, limit: int) -> list[Account]:
    """A player's trading partners, whichever side's event recorded the trade."""
    query = """SELECT * FROM (SELECT value FROM links WHERE player = ?1 AND field = ?2 LIMIT ?3)
        UNION SELECT * FROM (SELECT player FROM links WHERE value = ?1 AND field = ?2 LIMIT ?3)
        LIMIT ?3"""
    return [account(db, each) for each in column(db, query, player, PARTNER, limit)]


def users_of(db: Database, value: str, limit: int, skip: int = 0) -> list[str]:
    query = "SELECT DISTINCT player FROM links WHERE value = ? LIMIT ? OFFSET ?"
    return column(db, query, value, limit, skip)


def used_by(db: Database, player: str, values: list[str]) -> list[str]:
    """Those of these cards, devices and partners that a player has used."""
    query = """SELECT DISTINCT value FROM links INDEXED BY links_by_player
        WHERE player = ? AND value IN (SELECT value FROM json_each(?))"""
    return column(db, query, player, json.dumps(values))
