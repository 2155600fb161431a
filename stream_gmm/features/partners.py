"""The penalty of the other party to a trade, who may be on another worker's partition."""

import numpy as np

from ..columns.arrays import Floats, Ints, Keys, Rows
from ..columns.index import NOWHERE, among
from ..columns.texts import Texts
from .parameters import LARGEST_BLOCK
from .players import PlayerTable
from .table import KeyedTable, record

SUSPECT = record(player=np.uint64, penalty=np.float64)
"""An account whose penalty is above one, or was until lately."""
_MOST_SUSPECTS = 100_000
_NO_PARTNERS = np.zeros(0, np.int64), np.zeros(0)


class Partners:
    """What other workers have told is not saved, since they tell it again at the next event."""

    def __init__(self, table: PlayerTable) -> None:
        self._table, self._heard = table, KeyedTable(SUSPECT, _MOST_SUSPECTS)
        self._noted: list[Keys] | None = None

    def look_up(self, partners: Texts) -> tuple[Ints, Floats]:
        """Each one's row on this worker, and their penalty on others. Empty if none is named."""
        if not partners.buffer:
            return _NO_PARTNERS
        heard = self._heard.look_up(partners.keys, learn=False).records["penalty"]
        return self._table.rows_of(partners.keys), heard.copy()

    def note(self, players: Keys, rows: Ints) -> None:
        """Call it when these players' events have been judged."""
        if self._noted is not None:
            is_suspect = self._table["activity"]["penalty"][rows] > 1
            self._noted.append(players[is_suspect | ~self._heard.lacks(players)])

    def news(self) -> Rows:
        """Each `SUSPECT` with an event since the last call. None is kept before the first call."""
        noted, self._noted = self._noted, []
        players = np.unique(np.concatenate(noted)) if noted else np.zeros(0, np.uint64)
        rows = self._table.rows_of(players)
        news = np.empty(np.count_nonzero(here := rows != NOWHERE), SUSPECT)
        news["player"] = players[here]
        news["penalty"] = self._table["activity"]["penalty"][rows[here]]
        return news

    def hear(self, news: Rows) -> None:
        """Take in what any worker has told, this one too."""
        for start in range(0, len(news), LARGEST_BLOCK):
            part = news[start : start + LARGEST_BLOCK]
            records, rows = self._heard.look_up(part["player"].copy())
            records[rows] = part

    def end_block(self) -> None:
        self._heard.keep(self._heard.records["penalty"] > 1)
        self._heard.end_block()

    def forget(self, players: Keys) -> None:
        self._heard.keep(~among(self._heard.keys, players))
