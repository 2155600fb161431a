"""An immutable copy of everything that a report or a status page shows."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...columns.arrays import Floats, Ints
from ...events.batch import Reject
from ...settings import Settings
from ..backtest import BacktestResult
from ..status import Status
from ..tally import Tally
from .incidents import Listing
from .timeline import Buckets


@dataclass(frozen=True, eq=False)
class Page:
    settings: Settings
    live: bool
    status: Status
    tally: Tally
    buckets: Buckets
    amounts: Ints
    """A histogram of amounts in dollars over `DOLLAR_EDGES`, with an open bin at each end."""
    incidents: Listing
    flagged_dollars: Floats
    """The real money in flagged events, by `Role`."""
    first_rejects: Mapping[str, Reject]
    """By reason."""
    backtest: BacktestResult | None
