"""All players' records with the clocks that date them, and samples drawn from them."""

from typing import NamedTuple, Self

import numpy as np

from ..columns.arrays import Bools, Floats, Ints, Keys, Rows
from ..columns.index import NOWHERE
from ..features.players import PlayerTable
from .clock import ERA, Clocks
from .rfm import RFM_STATE, settle
from .sampling import draw, thin
from .summaries import Summaries

_SAMPLED = 16_384
_SURVEYED = 65_536


class Cohort(NamedTuple):
    """Copies of some players' records, with the time on each one's clock and when that began."""

    keys: Keys
    records: Rows
    now: Floats
    origin: Floats

    def take(self, places: Ints) -> Self:
        keys, records, now, origin = self
        return type(self)(keys[places], records.take(places), now[places], origin[places])

    def summaries(self, horizon: float) -> Summaries:
        return Summaries.of(self.records, self.now, self.origin, horizon)

    def activity(self, horizon: float) -> Floats:
        """A rough guide to who may come back, so that the dormant do not fill a sample."""
        idle = np.maximum(self.now - self.records["last"], 0) / horizon
        return np.asarray(self.records["recent_days"] / (1 + idle) ** 2)


class RfmStore:
    """The table may already have rows for newcomers later in a batch. They count for nothing."""

    def __init__(self, table: PlayerTable, clocks: Clocks, horizon: float) -> None:
        self._table, self._clocks, self._horizon = table, clocks, horizon
        table.add_column("ledger", RFM_STATE)

    @property
    def rfm(self) -> Rows:
        return self._table["ledger"]

    def read(self, rows: Ints, guess: bool = False) -> Cohort:
        """With `guess`, events whose dates are not believed count as of when they came."""
        records = self.rfm.take(rows)
        now, origin = self._clocks.read(records["partition"])
        if records["held_since"].any():
            settle(records, now, origin, self._horizon, guess)
        return Cohort(self._table.keys[rows], records, now, origin)

    def sample(self, turn: int) -> Cohort:
        """Players with a believable past: others at each turn, if there are too many for one."""
        seen = np.flatnonzero(self.rfm["transactions"])
        # Drawn with some to spare, so that a player with none but wrong dates displaces nobody.
        drawn = self.read(seen[draw(self._table.keys[seen], _SAMPLED * 9 // 8, turn)])
        dated = (drawn.records["days"] > 0) & (abs(drawn.now - drawn.records["last"]) < ERA)
        return drawn.take(np.flatnonzero(dated)[:_SAMPLED])

    def survey(self, size: int) -> tuple[Ints, Floats]:
        """Rows that stand for all players, above all for their spend, and for how many each."""
        stride = 1 + len(self.rfm) // _SURVEYED
        records = self.rfm[::stride]
        lately = records["last"] > records["last"].max() - self._horizon
        spend = np.einsum("pb->p", records["buckets"]).clip(0).astype(float)
        chosen, weights = thin(size, spend * lately)
        return chosen * stride, weights * (len(self.rfm) / weights.sum())

    def follow_up(self, then: Cohort) -> tuple[Cohort, Floats, Bools]:
        """Those still here whose clocks have moved: by how many horizons, and who came back."""
        waited = (self._clocks.read(then.records["partition"])[0] - then.now) / self._horizon
        rows = self._table.rows_of(then.keys)
        kept = np.flatnonzero((rows != NOWHERE) & (waited > 0.01))
        records = self.read(rows[kept]).records
        here = records["transactions"] > 0
        then = then.take(kept[here])
        return then, waited[kept[here]], records["last"][here] > then.records["last"]
