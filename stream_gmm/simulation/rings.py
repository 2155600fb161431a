"""Many accounts that share a few cards or devices. Each event alone is an ordinary one."""

import numpy as np

from ..events.durations import DAY, HOUR, MINUTE
from .draws import log_uniform, unused_numbers
from .ledger import PURCHASE, REWARD, Ledger
from .play import as_gifts, transfer
from .scene import Scene
from .shop import SOFT


def card_ring(scene: Scene) -> Ledger:
    """A few stolen cards pay for the purchases of new accounts, and of some known ones."""
    rng, size = scene.rng, scene.count(15, 90)
    purchases = scene.honest.take(scene.honest.type == PURCHASE)
    if not len(purchases):
        return purchases
    cards = unused_numbers(rng, max(size // scene.count(15, 45), 1))
    known = purchases.sample(rng.binomial(size, rng.uniform(0, 0.4)), rng)
    buyers = Ledger.join([known, scene.new_accounts(purchases.sample(size - len(known), rng))])
    buyers = buyers.having(card=rng.choice(cards, size), time=scene.moments(size, HOUR, 4 * DAY))
    return buyers.bursts(rng.geometric(0.45, size), log_uniform(rng, MINUTE, HOUR, size), rng)


def device_ring(scene: Scene) -> Ledger:
    """One person plays many new accounts on a few devices, and may send on what they earn."""
    rng, size = scene.rng, scene.count(20, 120)
    owner = scene.known_accounts(1)
    devices = unused_numbers(rng, max(size // scene.count(20, 60), 1))
    accounts = scene.new_accounts(owner.sample(size, rng)).having(
        device=rng.choice(devices, size), time=scene.moments(size, 4 * HOUR, 5 * DAY)
    )
    sessions = accounts.bursts(rng.geometric(0.6, size), np.full(size, DAY), rng)
    played = scene.play.actions(sessions, scene.day, rng)
    if rng.random() < 0.5:
        return played
    earned = played.take((played.type == REWARD) & (played.currency == SOFT))
    _, firsts, account = np.unique(earned.player, return_index=True, return_inverse=True)
    finished = np.zeros(len(firsts))
    np.maximum.at(finished, account, earned.time)
    gifts = as_gifts(earned.take(firsts)).having(
        amount=np.bincount(account, earned.amount) * rng.uniform(0.7, 1, len(firsts)),
        time=finished + log_uniform(rng, 20, 10 * MINUTE, len(firsts)),
    )
    return Ledger.join([played, transfer(gifts, owner.sample(len(gifts), rng))])
