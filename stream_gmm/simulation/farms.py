"""Bots earn gold, mules gather it, and players who paid for it elsewhere receive it."""

import numpy as np

from ..events.durations import DAY, HOUR, MINUTE
from .draws import between, log_uniform
from .labels import KINDS
from .ledger import REWARD, TRADE_SENT, Ledger
from .play import as_gifts, transfer
from .scene import Scene
from .shop import SOFT


def bot_farm(scene: Scene) -> Ledger:
    rng = scene.rng
    operator = scene.known_accounts(1)
    size = scene.count(3, 20)
    bots = scene.new_accounts(operator.sample(size, rng)).having(
        level=scene.honest.sample(size, rng).level, time=scene.moments(size, HOUR, DAY)
    )
    mules = scene.new_accounts(operator.sample(scene.count(1, 3), rng))
    mules = mules.having(kind=KINDS.index("mule"))
    earned = _farming(scene, bots)
    handed = _forwarded(scene, earned, between(rng, 2 * HOUR, 12 * HOUR))
    gathering = transfer(handed, mules.take(handed.player % len(mules)))
    gathered = gathering.take(slice(len(handed), None))
    sold = _forwarded(scene, gathered, between(rng, HOUR, 8 * HOUR))
    buyers = scene.known_accounts(len(sold)).having(kind=KINDS.index("gold_buyer"))
    if rng.random() < 0.5:
        # The gold is passed off as the price of some wares.
        sold = sold.having(type=TRADE_SENT, item=scene.items(TRADE_SENT, len(sold)), quantity=1)
    return Ledger.join([earned, gathering, transfer(sold, buyers.sample(len(sold), rng))])


def _farming(scene: Scene, bots: Ledger) -> Ledger:
    """A farm never sleeps, or keeps too steady a pace in shifts. Its rewards are the usual ones."""
    rng, days = scene.rng, scene.count(2, 6)
    gap = between(rng, MINUTE, 8 * MINUTE)
    if rng.random() < 0.5:
        shift, steadiness = float(DAY), between(rng, 2, 100)
    else:
        shift, steadiness = rng.uniform(5, 14) * HOUR, between(rng, 40, 2500)
    shifts = bots.repeated(np.full(len(bots), days))
    shifts = shifts.having(time=shifts.time + DAY * np.tile(np.arange(days), len(bots)))
    gaps = np.repeat(gap * rng.uniform(0.8, 1.25, len(bots)), days)
    events = shifts.bursts((shift / gaps).astype(np.int64), gaps, rng, steadiness)
    sources = scene.items(REWARD, 40)
    sources = sources[scene.play.catalogue.items["currency"][sources] == SOFT][: scene.count(1, 6)]
    return scene.priced(events, rng.choice(sources, len(events)))


def _forwarded(scene: Scene, income: Ledger, every: float) -> Ledger:
    """Each account sends on nearly all that it got, about this often."""
    rng = scene.rng
    account = np.unique(income.player, return_inverse=True)[1]
    turn = ((income.time - scene.start) / every + rng.random(account.max() + 1)[account]) // 1
    order = np.lexsort((income.time, turn, account))
    changes = (np.diff(account[order]) != 0) | (np.diff(turn[order]) != 0)
    lasts = np.append(np.flatnonzero(changes), len(order) - 1)
    totals = np.diff(income.amount[order].cumsum()[lasts], prepend=0)
    latest = income.take(order[lasts])
    return as_gifts(latest).having(
        amount=totals * rng.uniform(0.85, 1, len(lasts)),
        time=latest.time + log_uniform(rng, 20, 40 * MINUTE, len(lasts)),
    )
