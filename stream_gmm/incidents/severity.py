"""Whether a movement needs an incident, whether it is an exploit, and what it belongs with."""

import math
from collections.abc import Iterable, Sequence

from ..events.durations import HOUR
from ..features.parameters import DEEPEST_SALE
from .case import Case
from .economy.tables import CHEAPER, CROWD, DEARER, REPEATS
from .entry import IN, RECEIVED, SENT
from .parameters import (
    ESCALATION,
    EXPLOIT_PATIENCE,
    FEWEST_IN_A_CROWD,
    FEWEST_PLAYERS,
    MANY_REPEATS,
    SEVERE,
)
from .tally import Departure, MovementTally

_ALIKE, _ALIKE_DISCOUNTS = 0.6, 1.5
"""In octaves. A sale takes one share off all its items, but their ordinary ranges differ."""
_FEWEST_UNMOVED, _UNMOVED_SHARE = 2, 0.1
"""Even in a sale a few events have the usual amount: late ones, or baskets of several units."""
_FEWEST_HOARDERS, _HOARDING = 10, 2.5
"""Buyers, and the purchases of each."""


def has_enough_players(measure: int, first: Sequence[Departure]) -> bool:
    if measure == CROWD:
        return 2 * _players(first) >= FEWEST_IN_A_CROWD
    if measure == REPEATS:
        return _many_repeat_often(first) or _players(first) >= FEWEST_IN_A_CROWD
    # A few players who pass large sums around are a ring.
    is_transfer = first[-1].entry.direction in (SENT, RECEIVED)
    return _players(first) >= (FEWEST_IN_A_CROWD if is_transfer else FEWEST_PLAYERS)


def is_severe(tally: MovementTally, first: Sequence[Departure]) -> bool:
    if tally.measure == REPEATS:
        return max(each.actual for each in first) >= MANY_REPEATS
    direction = first[-1].entry.direction
    if direction in (SENT, RECEIVED):
        return False  # Players set these amounts, and no money is made.
    if tally.of_flow and tally.item and tally.measure == DEARER:
        # The item is new. At a launch it may cost any amount, and may pay more than older ones.
        return direction != IN and tally.excess > math.log2(SEVERE * ESCALATION)
    return tally.excess > math.log2(SEVERE)


def may_be_a_sale(tally: MovementTally, direction: int) -> bool:
    """A discount is not known to be an exploit by its depth alone, unless no sale is so deep."""
    return (tally.measure, direction) == (CHEAPER, IN) and tally.excess < -math.log2(DEEPEST_SALE)


def is_no_sale(case: Case, tally: MovementTally, unmoved: int) -> bool:
    """Whether others still pay the usual price, or its buyers come straight back for more.

    A discount on several items is a sale whatever its buyers do.
    """
    has_two_prices = unmoved >= max(_FEWEST_UNMOVED, _UNMOVED_SHARE * tally.events)
    buyers, is_young = len(tally.players), tally.end - tally.start < EXPLOIT_PATIENCE
    is_hoarded = buyers >= _FEWEST_HOARDERS and tally.events >= _HOARDING * buyers
    if not (has_two_prices or (is_hoarded and is_young)):
        return False
    return all(it.item == tally.item for it in case.movements.values() if it.measure == CHEAPER)


def escalates(excess: float, tally: MovementTally | None) -> bool:
    """Whether an event is far beyond the mild movement that it takes part in."""
    if not tally or tally.is_severe or tally.measure == CROWD:
        return False
    return excess > tally.excess + math.log2(ESCALATION)


def explains(case: Case, new: MovementTally, has_its_flow: bool, now: float) -> bool:
    """Whether a movement belongs to an incident that is about other items."""
    if new.is_severe and case.is_major and not _has_measure(case, new.measure):
        return False  # One item pays too much, and another is claimed too often.
    if now - case.start < HOUR and (has_its_flow or not case.is_major):
        return True  # They began together.
    if not new.is_severe:
        return not (case.is_major and case.is_exploit)
    alike = _ALIKE_DISCOUNTS if new.may_be_a_sale and not case.is_major else _ALIKE
    return new.measure != REPEATS and any(
        tally.measure == new.measure and abs(tally.excess - new.excess) < alike
        for tally in case.movements.values()
    )


def _has_measure(case: Case, measure: int) -> bool:
    return any(tally.measure == measure for tally in case.movements.values() if tally.is_severe)


def _many_repeat_often(first: Sequence[Departure]) -> bool:
    return _players(each for each in first if each.actual >= MANY_REPEATS) >= FEWEST_PLAYERS


def _players(departures: Iterable[Departure]) -> int:
    """In a stream with no players, each event counts as one."""
    return len({each.entry.player or each.entry.offset for each in departures})
