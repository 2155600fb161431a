"""All players' records with the watermarks that date them, and samples drawn from them."""

from typing import NamedTuple, Self

import numpy as np

from ..columns.arrays import Bools, Floats, Ints, Keys, Rows
from ..columns.index import NOWHERE
from ..events.durations import DAY
from ..events.overlap import UNPLACED
from ..features.players import PlayerTable
from .rfm import RFM_STATE
from .sampling import draw, thin
from .spend import Spend
from .summaries import Summaries
from .watermarks import ERA, Watermarks

_SAMPLED = 16_384
_SURVEYED = 65_536


class Cohort(NamedTuple):
    """Copies of some players' records, with the time on each one's partition and when that began.

    Their money is in dollars, as `Spend.dollars` gives them.
    """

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
    """Recency, frequency and money (RFM) of all players.

    The table may already have empty rows for newcomers later in a batch, which samples leave out.
    """

    def __init__(self, table: PlayerTable, watermarks: Watermarks, spend: Spend, horizon: float):
        self._table, self._watermarks, self._spend = table, watermarks, spend
        self._horizon = horizon
        table.add_column("rfm", RFM_STATE)
        table.add_column("unverified", np.dtype(np.float64))  # See `migration/format1_spend.py`.

    @property
    def rfm(self) -> Rows:
        return self._table["rfm"]

    def read(self, rows: Ints) -> Cohort:
        records = self.rfm.take(rows)
        now, origin = self._watermarks.read(records["partition"])
        rates = self._spend.dollars(records["currency"].copy()) * self._spend.counts(
            records["kind"]
        )
        records["paid"] *= rates
        records["returned"] *= rates
        records["buckets"] *= rates[:, None]
        misdated = (records["last"] > now + ERA) | (records["last"] < origin - ERA)
        if len(undated := np.flatnonzero(misdated | (records["days"] == 0))):
            # They were last seen before the stream had times, or knew which ones to believe.
            records["first"][undated] = records["last"][undated] = np.nan_to_num(origin[undated])
            records["days"][undated], records["doubted"][undated] = 1, True
        return Cohort(self._table.keys[rows], records, now, origin)

    def sample(self, period: int) -> Cohort:
        """Players whose dates are believable. If they are too many, each period draws others."""
        seen = np.flatnonzero(self.rfm["days"])
        # Drawn with some to spare, so that a player with none but wrong dates displaces nobody.
        drawn = self.read(seen[draw(self._table.keys[seen], _SAMPLED * 9 // 8, period)])
        ahead = drawn.records["last"] > drawn.now + DAY
        if np.where(ahead, 1, -1) @ drawn.records["days"].clip(max=10) > 0:
            ahead[:] = True  # Old events are coming again, and say nothing of who comes back.
        return drawn.take(np.flatnonzero(~(ahead | drawn.records["doubted"]))[:_SAMPLED])

    def survey(self, rows: Ints, size: int) -> tuple[Ints, Floats]:
        """A sample of these rows that favours big spenders, and how many each stands for."""
        if len(rows) <= size:
            return rows, np.ones(len(rows))
        spread = rows[:: 1 + len(rows) // max(_SURVEYED, 2 * size)]
        _, records, now, _ = self.read(spread)
        spend = np.einsum("pb->p", records["buckets"]).clip(0).astype(float)
        chosen, weights = thin(size, spend * (records["last"] > now - self._horizon))
        return spread[chosen], weights * (len(rows) / weights.sum())

    def follow_up(self, then: Cohort) -> tuple[Cohort, Floats, Bools]:
        """The players who are still here, how many horizons each has had, and who came back."""
        waited = self._watermarks.read(then.records["partition"])[0] - then.now
        rows = self._table.rows_of(then.keys)
        # A player whose partition was not known may have come back to another worker.
        here = (rows != NOWHERE) & (then.records["partition"] != UNPLACED)
        kept = np.flatnonzero(here & (waited > 0.01 * self._horizon) & (waited < ERA))
        kept = kept[self.rfm["transactions"][rows[kept]] > 0]
        then = then.take(kept)
        came_back = self.rfm["last"][rows[kept]] > then.records["last"]
        return then, waited[kept] / self._horizon, came_back
