"""Players as they stand at a moment, in days and dollars."""

from typing import NamedTuple, Self

import numpy as np

from ..columns.arrays import Floats, Rows, Selection
from ..events.durations import DAY
from .rfm import BUCKETS, MEMORY


class Summaries(NamedTuple):
    """Each has a value for each player. Spend is net of refunds, and never below zero."""

    recent_spend: Floats
    """In the last horizon."""
    daily_spend: Floats
    """On an average active day."""
    active_days: Floats
    recent_days: Floats
    """Active days, each fading with age."""
    recency: Floats
    tenure: Floats
    stream_age: Floats

    @classmethod
    def of(cls, players: Rows, now: Floats, origin: Floats, horizon: float) -> Self:
        """From records that each hold a dated event. `horizon` is in seconds."""
        first, last, days = players["first"], players["last"], players["days"].astype(float)
        now = np.fmax(now, last)
        return cls(
            recent_spend=np.maximum(_spend_since(players, now - horizon, horizon / BUCKETS), 0),
            daily_spend=np.maximum(players["paid"] - players["returned"], 0) / days,
            active_days=days,
            recent_days=players["recent_days"] * np.exp((last - now) / (MEMORY * horizon)),
            recency=(now - last) / DAY,
            tenure=(now - first) / DAY,
            stream_age=(now - np.fmin(origin, first)) / DAY,
        )

    def take(self, selection: Selection) -> Self:
        return type(self)(*(summary[selection] for summary in self))

    def after(self, days: float, horizon_days: float) -> Self:
        """What recency, tenure and frequency become if nobody comes back for so long."""
        return self._replace(
            recent_days=self.recent_days * np.exp(-days / (MEMORY * horizon_days)),
            recency=self.recency + days,
            tenure=self.tenure + days,
            stream_age=self.stream_age + days,
        )

    def frequency(self, horizon_days: float) -> Floats:
        """Active days a horizon, of late. A newcomer's first day is spread over half a horizon."""
        span = self.tenure / horizon_days + 0.5
        return self.recent_days / (-MEMORY * np.expm1(-span / MEMORY))


def _spend_since(players: Rows, edge: Floats, width: float) -> Floats:
    """The bucket that the edge cuts counts in proportion."""
    first, last = players["first"].copy(), players["last"].copy()
    spend, start = np.zeros(len(players)), np.floor(last / width) * width
    for bucket in players["buckets"].T:
        opens, closes = np.maximum(start, first), np.minimum(start + width, last)
        spend += bucket * np.clip((closes - edge) / np.maximum(closes - opens, 1e-3), 0, 1)
        start -= width
    return spend
