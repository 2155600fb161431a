"""What is known and expected of some players."""

from typing import NamedTuple

from ..columns.arrays import Floats, Ints, Rows
from .summaries import Summaries


class ChurnForecast(NamedTuple):
    """Money is on the scale of `EventBatch.dollars`."""

    ids: Rows
    transactions: Ints
    spend: Floats
    """In all, net of the money that went back to the player."""
    summaries: Summaries
    memberships: Floats
    """(players, segments)"""
    churn: Floats
    """The chance of no transaction in the next horizon; NaN while that is not known."""

    @property
    def revenue_at_risk(self) -> Floats:
        return self.churn * self.summaries.recent_spend
