"""Who lives with whom, who plays in a cafe, and who runs a guild's bank or a market stall."""

import numpy as np
from numpy.random import Generator

from ..columns.arrays import Ints, Rows
from .draws import weighted
from .labels import CAFE, GRINDER, GUILD_BANK, HOUSEHOLD, LOYALIST, MERCHANT, ORDINARY
from .profile import Gameplay

SEAT = [(name, np.int64) for name in ("group", "site", "guild", "friend")]
"""What a newcomer takes over from the player who left. All but the group are other places:
the first of the same household or cafe, the guild's bank, and someone to give gifts to."""

_LOYALISTS = 0.02


def seat(players: Rows, game: Gameplay, rng: Generator) -> None:
    """Fill in the `SEAT` of each player."""
    size = len(players)
    shares = {
        HOUSEHOLD: game.household_share,
        CAFE: game.cafe_share,
        GRINDER: game.grinder_share,
        MERCHANT: game.merchant_share,
        LOYALIST: _LOYALISTS,
    }
    shares[ORDINARY] = max(1 - sum(shares.values()), 0)
    players["group"] = np.array(list(shares))[weighted(rng, list(shares.values()), size)]
    everyone = np.arange(size)
    players["guild"] = _firsts(everyone, 10, 2 * game.guild_size, rng)
    players["group"][players["guild"]] = GUILD_BANK
    players["friend"] = np.minimum(players["guild"] + rng.integers(1, 10, size), size - 1)
    players["site"] = everyone
    for group, fewest, most in ((HOUSEHOLD, 2, 5), (CAFE, 20, 120)):
        members = np.flatnonzero(players["group"] == group)
        players["site"][members] = _firsts(members, fewest, most, rng)


def _firsts(places: Ints, fewest: int, most: int, rng: Generator) -> Ints:
    """Cut the places into runs of random length, and give for each the first of its run."""
    lengths = rng.integers(fewest, max(most, fewest) + 1, len(places) // fewest + 1)
    return places.take(np.repeat(lengths.cumsum() - lengths, lengths)[: len(places)])
