"""What is known and expected of some players."""

from typing import NamedTuple

from ..columns.arrays import Floats, Ints, Rows
from .summaries import Summaries


class ChurnForecast(NamedTuple):
    """Divide money by `Unit.dollars` to have it in the stream's own currency."""

    ids: Rows
    transactions: Ints
    paid: Floats
    returned: Floats
    """All that went back to the player, as refunds, chargebacks and withdrawals."""
    unverified: Floats
    """A total from release 0.1.0 that held more than spend, and is in none of the other sums."""
    summaries: Summaries
    memberships: Floats
    """(players, segments)"""
    churn: Floats
    """The chance of no transaction in the next horizon; NaN while that is not known."""

    @property
    def spend(self) -> Floats:
        return self.paid - self.returned

    @property
    def revenue_at_risk(self) -> Floats:
        return self.churn * self.summaries.recent_spend
