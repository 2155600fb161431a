"""What a campaign of abuse borrows from the honest game, so that only the abuse stands out."""

import numpy as np
from numpy.random import Generator

from ..columns.arrays import Floats, Ints
from .days import Day
from .draws import between, unused_numbers, weighted
from .labels import ORDINARY
from .ledger import ABSENT, Ledger
from .play import Play


class Scene:
    """An account is given as one event of its own, which holds its country, device and level."""

    def __init__(self, play: Play, day: Day, honest: Ledger, rng: Generator) -> None:
        self.play, self.day, self.rng = play, day, rng
        self.honest = honest.having(counterparty=ABSENT)
        self.start = float(rng.choice(honest.time))

    def count(self, fewest: int, most: int) -> int:
        return round(between(self.rng, fewest, most))

    def known_accounts(self, size: int) -> Ledger:
        """Different players of this day: fewer than `size` if there are not so many."""
        firsts = np.unique(self.honest.player, return_index=True)[1]
        return self.honest.take(self.rng.permutation(firsts)[:size])

    def new_accounts(self, like: Ledger) -> Ledger:
        """Each has a device and a card of its own."""
        player, device, card = (unused_numbers(self.rng, len(like)) for _ in range(3))
        return like.having(player=player, device=device, card=card, group=ORDINARY, level=1)

    def moments(self, size: int, shortest: float, longest: float, surge: float = 1) -> Floats:
        """Times over a span of random length. With a surge above 1 they come ever faster."""
        span = between(self.rng, shortest, longest)
        return self.start + span * self.rng.random(size) ** (1 / surge)

    def items(self, kind: int, size: int) -> Ints:
        """Of this type, chosen as honest players choose them."""
        return weighted(self.rng, self.play.catalogue.popularity((kind,), self.day.number), size)

    def priced(self, events: Ledger, item: Ints) -> Ledger:
        return self.play.catalogue.priced(events, item, self.rng, self.day.on_sale)
