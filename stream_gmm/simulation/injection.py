"""Plants the simulator's abuse in a real log."""

import numpy as np

from ..columns.arrays import Floats, Ints
from .abuse import USUAL_SHARE, Abusers
from .ledger import ABSENT, OPTIONAL, PURCHASE, REFUND, Ledger

_RUNG_QUANTILES = (0.01, 0.1, 0.3, 0.5, 0.75, 0.9, 0.97, 0.995)
"""Where the shop's prices lie, from lowest to highest, among the log's own amounts."""


def inject_abuse(
    player: Ints,
    time: Floats,
    amount: Floats,
    country: Ints | None = None,
    *,
    share: float = USUAL_SHARE,
    seed: int = 0,
) -> Ledger:
    """Give the log with abuse added, in order of time. Players and countries are codes from 0.

    The abuse takes its prices from the log, and its times are as coarse as the log's. Money that
    leaves is negative. Do not show `type` to a detector: only the abusers deposit and withdraw.
    """
    country = np.zeros(len(time), np.int64) if country is None else country
    types = np.where(amount < 0, REFUND, PURCHASE)
    honest = Ledger.of(player=player, time=time, type=types, amount=amount, country=country)
    honest = honest.take(np.argsort(time, kind="stable"))

    origin = honest.time[0]
    tick = max(np.gcd.reduce(np.rint((time - origin) * 1000).astype(np.int64)), 1) / 1000
    moments = _spread(honest.time, tick)

    prices = np.quantile(amount[amount > 0], [_RUNG_QUANTILES], method="nearest")
    abusers = Abusers(prices, int(country.max()) + 1, 1, np.random.default_rng(seed))
    abuse = abusers.among(honest.having(time=moments), share).signed()
    booked = abuse.having(
        time=origin + (abuse.time - origin) // tick * tick,
        amount=abuse.amount.round(2),
        **dict.fromkeys(OPTIONAL, ABSENT),
    )
    order = np.argsort(np.concatenate([moments, abuse.time]), kind="stable")
    return Ledger.join([honest, booked]).take(order)


def _spread(times: Floats, tick: float) -> Floats:
    """Spread equal times over their tick, so that abuse falls among them and not after them.

    >>> _spread(np.array([0.0, 0.0, 60.0]), tick=60).tolist()
    [15.0, 45.0, 90.0]
    """
    first, after = np.searchsorted(times, times), np.searchsorted(times, times, side="right")
    return times + tick * (np.arange(len(times)) - first + 0.5) / (after - first)
