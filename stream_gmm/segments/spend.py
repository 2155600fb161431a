"""Which events count as spend, which depends on the currencies and roles that the stream has.

Real money ranks above a game's own. In the best money, payments rank above stakes such as bets,
and those above a type of unknown role, which counts only if it is the stream's one type. The best
of each seen so far is the stream's *basis*. Each player's totals are in the player's own currency
and note their kind, so those that a better basis has outranked read as zero, and a change of rates
changes nothing that is stored.
"""

import math

import numpy as np

from ..columns.arrays import Floats, Ints, Keys, Rows, State
from ..columns.compiled import compiled
from ..events.batch import EventBatch
from ..events.rates import Rank, Rates
from ..events.roles import Role

ANY, DOUBTFUL, STAKE, PAYMENT = range(4)
"""Kinds of spend. Totals of kind `ANY` count under every basis."""

_LARGEST = 1e15  # So that no absurd amount overflows the models.

_BASIS = np.dtype(
    [
        ("rank", np.int64),
        ("kind", np.int64),
        ("currency", np.uint64),  # the only one that counts, if this rank has no rates
        ("scale", np.float64),  # keeps the models' scale when a game's currency gets a new rate
        ("type", np.uint64),
        ("types", np.int64),  # 0, 1, or 2 for several
    ]
)


MONEY = np.dtype(
    [
        ("amount", np.float64),
        ("role", np.int64),
        ("type", np.uint64),
        ("currency", np.uint64),
        ("rate", np.int64),  # its currency's row in `Rates.table`
    ]
)
"""What spend needs to know of an event."""


class Spend:
    def __init__(self, rates: Rates) -> None:
        self.rates = rates
        self.basis: Rows = np.zeros(1, _BASIS)
        self.basis["rank"], self.basis["scale"] = -1, 1

    def of(self, events: EventBatch) -> Rows:
        """Each event's `MONEY`."""
        currencies, money = events.currency.keys, np.empty(len(events.role), MONEY)
        # With no default, an event that names no currency was converted as the most used one.
        unnamed = events.amount if self.rates.default else events.dollars
        texts = events.type.keys, currencies, self.rates.rows(currencies)
        _fill(money, events.amount, unnamed, events.role, *texts)
        return money

    def dollars(self, currencies: Keys) -> Floats:
        """What one of each is worth, or 0 if it does not count as spend.

        Where the stream has no money with a rate, its own currency takes the dollar's place.
        """
        [basis], rates = self.basis, self.rates.table[self.rates.rows(currencies)]
        if basis["rank"] in (Rank.VIRTUAL, Rank.UNRATED):
            return np.where(currencies == basis["currency"], basis["scale"], 0)
        scale = basis["scale"] if basis["rank"] == Rank.PRICED else 1
        return np.where(rates["rank"] == basis["rank"], rates["rate"] * scale, 0)

    def counts(self, kinds: Ints) -> Floats:
        """1 for totals of these kinds that count, and otherwise 0."""
        [basis] = self.basis
        kind = ANY if basis["kind"] == DOUBTFUL and basis["types"] > 1 else basis["kind"]
        return np.asarray((kinds == ANY) | (kinds == kind), float)

    def model(self) -> State:
        return dict(zip(_BASIS.names or (), self.basis[0].item(), strict=True))

    def merge(self, model: State) -> None:
        """Take the better basis, so that neither another worker nor a revert lowers it."""
        ours, theirs = self.model(), dict(model)
        if theirs["rank"] >= 0:
            currency = np.array([theirs["currency"]], np.uint64)
            theirs["rank"] = int(self.rates.table["rank"][self.rates.rows(currency)[0]])
        best = max(
            theirs, ours, key=lambda basis: (basis["rank"], basis["kind"], basis["currency"])
        )
        types = {each["type"] for each in (ours, theirs) if each["types"]}
        best = best | {"types": max(len(types), ours["types"], theirs["types"])}
        self.basis[0] = tuple(best[name] for name in ours)


@compiled
def _fill(
    money: Rows,
    named: Floats,
    unnamed: Floats,
    roles: Ints,
    types: Keys,
    currencies: Keys,
    rates: Ints,
) -> None:
    for i, each in enumerate(money):
        each.amount = named[i] if currencies[i] else unnamed[i]
        each.role, each.type, each.currency, each.rate = roles[i], types[i], currencies[i], rates[i]


@compiled
def _kind(role: int, rank: int) -> int:
    if role == Role.PAYMENT or (role == Role.SINK and rank < Rank.UNRATED):
        return PAYMENT
    return STAKE if role == Role.SINK else DOUBTFUL if role == Role.UNSURE else ANY


@compiled
def raise_basis(basis: np.record, money: np.record, rank: int) -> None:
    """Make this event's rank and kind the basis, if they are better."""
    if math.isnan(money.amount):
        return
    if not basis.types:
        basis.type, basis.types = money.type, 1
    elif money.type != basis.type:
        basis.types = 2
    kind = _kind(money.role, rank)
    if (rank, kind) > (basis.rank, basis.kind):
        if rank > basis.rank:
            basis.scale = 1
        basis.rank, basis.kind, basis.currency = rank, kind, money.currency


@compiled
def spend_of(basis: np.record, money: np.record, rank: int) -> float:
    """What the event adds to its player's spend, in its own currency; 0 if it does not count."""
    if rank != basis.rank or math.isnan(money.amount):
        return 0.0
    if rank in (Rank.VIRTUAL.value, Rank.UNRATED.value) and money.currency != basis.currency:
        return 0.0
    size, kind = min(abs(float(money.amount)), _LARGEST), _kind(money.role, rank)
    if money.role in (Role.REVERSAL.value, Role.PAYOUT.value):
        return -size
    if kind == ANY or kind != basis.kind or (kind == DOUBTFUL and basis.types > 1):
        return 0.0
    return -size if kind == DOUBTFUL and money.amount < 0 and rank >= Rank.UNRATED else size


@compiled
def exchange(rates: Rows, rate: int, currency: np.uint64) -> float:
    """How many of `currency` one of `rates[rate]` buys; NaN if they are not the same sort."""
    for other in rates:
        if other.key == currency and other.rank == rates[rate].rank:
            return float(rates[rate].rate / other.rate)
    return math.nan
