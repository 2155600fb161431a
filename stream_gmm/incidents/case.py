"""A case is the changing state of an open incident. `Incident` is its published form."""

import math
from itertools import islice

from msgspec import field

from ..detection.alerts import Shared
from .economy.tables import REPEATS
from .entry import IN, NOWHERE, OUT, RECEIVED, SENT, SHORTFALL, Entry
from .incident import MAX_LISTED, Incident, Kind, Money
from .parameters import (
    EXPLOIT_PATIENCE,
    PERSISTENT_ALERTS,
    PERSISTENT_PATIENCE,
    PLAYER_PATIENCE,
    RING_PATIENCE,
    SALE_PATIENCE,
)
from .rings import RingEvidence
from .sentences import summary
from .tally import MovementTally, Span, moment

_MOST_CURRENCIES = 32
_MOST_MERGED = _MOST_MOVEMENTS = 1000
_NO_SUMS = [0.0] * NOWHERE


class Case(Span):
    id: int
    kind: Kind
    partition: int
    offset: int
    """Where its first event is. It goes with that partition to another worker."""
    open: bool = True
    deadline: float = 0.0
    """The stream's time at which it closes."""
    revision: int = 0
    alerts: int = 0
    has_sharing_alert: bool = False
    """Whether one was raised for what its account shares with too many others."""
    has_routine_alert: bool = False
    """Whether one was raised for activity that is too regular, or never sleeps."""
    has_transfer_alert: bool = False
    evidence: RingEvidence = field(default_factory=RingEvidence)
    only_amounts: bool = True
    """Whether a sale could explain all of its alerts."""
    alert_ids: list[int] = field(default_factory=list)
    p_value: float = 1.0
    reason: str = ""
    """The summary of its most unlikely alert."""
    subject: int = 0
    """The series that all of a player's alerts are on, or 0 if they are on several."""
    money: dict[str, list[float]] = field(default_factory=dict)
    dollars: list[float] = field(default_factory=_NO_SUMS.copy)
    priority: list[float] = field(default_factory=_NO_SUMS.copy)
    """Each list has a sum for every direction of an `Entry`."""
    shared: dict[int, tuple[str, str]] = field(default_factory=dict)
    """By key, the field and the value."""
    traders: dict[int, tuple[int, str, str]] = field(default_factory=dict)
    """By key, how many of its flagged transfers an account is party to, the field, and its id."""
    movements: dict[int, MovementTally] = field(default_factory=dict)
    is_major: bool = False
    is_exploit: bool = False
    """Whether it has severe repeats, or severe amounts on one or two items only."""
    merged: list[int] = field(default_factory=list)
    merged_into: int = 0

    @property
    def patience(self) -> float:
        """How long it stays open with nothing new."""
        if self.kind == "economy":
            return EXPLOIT_PATIENCE if self.is_exploit else SALE_PATIENCE
        if self.kind == "ring" and self.has_sharing_alert:
            return RING_PATIENCE
        may_be_a_farm = self.has_routine_alert or self.has_transfer_alert
        is_persistent = may_be_a_farm or self.alerts >= PERSISTENT_ALERTS
        return PERSISTENT_PATIENCE if is_persistent else PLAYER_PATIENCE

    @property
    def deserves_major(self) -> bool:
        if self.kind == "player":
            return self.alerts >= PERSISTENT_ALERTS
        if self.kind == "ring":
            return self.evidence.is_enough
        return any(it.is_severe and not it.may_be_a_sale for it in self.movements.values())

    def is_about(self, item: str) -> bool:
        """Whether nothing else has moved in it."""
        return bool(item) and all(tally.item == item for tally in self.movements.values())

    def add_movements(self, movements: dict[int, MovementTally]) -> None:
        self.movements = dict(islice((movements | self.movements).items(), _MOST_MOVEMENTS))
        severe = [tally for tally in self.movements.values() if tally.is_severe]
        is_narrow = len({tally.item for tally in severe} - {""}) <= 2
        self.is_exploit = any(is_narrow or tally.measure == REPEATS for tally in severe)

    def add(self, entry: Entry) -> None:
        self.include(entry.player, entry.player_id, entry.time, entry.time)
        self.add_money(entry, entry.direction, entry.amount)

    def add_money(self, entry: Entry, direction: int, amount: float) -> None:
        """An amount in the entry's currency."""
        if amount and direction != NOWHERE:
            self.dollars[direction] += amount * entry.dollars
            self.priority[direction] += amount * entry.priority
            (self.money.get(entry.currency) or self._new_sums(entry.currency))[direction] += amount

    def _new_sums(self, currency: str) -> list[float]:
        sums = _NO_SUMS.copy()
        if len(self.money) < _MOST_CURRENCIES:
            self.money[currency] = sums
        return sums

    def add_trader(self, key: int, field: str, name: str, transfers: int = 1) -> None:
        known = self.traders.get(key)
        if key and (known or len(self.traders) < MAX_LISTED):
            self.traders[key] = transfers + (known[0] if known else 0), field, name

    def forget(self, player: int) -> None:
        for by_key in (self.players, self.shared, self.traders):
            by_key.pop(player, None)
        for tally in self.movements.values():
            tally.players.pop(player, None)
        self.evidence.forget(player)

    def absorb(self, other: "Case", with_money: bool = True) -> None:
        """Count all that the other has, and close it."""
        self.include(0, "", other.start, other.end)
        for player, player_id in other.players.items():
            self.include(player, player_id, math.nan, math.nan)
        for direction in range(NOWHERE * with_money):
            self.dollars[direction] += other.dollars[direction]
            self.priority[direction] += other.priority[direction]
            for currency, sums in other.money.items():
                (self.money.get(currency) or self._new_sums(currency))[direction] += sums[direction]
        for key, (transfers, name, value) in other.traders.items():
            self.add_trader(key, name, value, transfers)
        if self.kind == "ring":
            self.evidence.absorb(other.evidence)
        self.alerts += other.alerts
        self.has_routine_alert |= other.has_routine_alert
        self.has_transfer_alert |= other.has_transfer_alert
        self.has_sharing_alert |= other.has_sharing_alert
        self.alert_ids = (self.alert_ids + other.alert_ids)[:MAX_LISTED]
        self.p_value = min(self.p_value, other.p_value)
        self.shared = dict([*self.shared.items(), *other.shared.items()][:MAX_LISTED])
        if other.movements:
            self.add_movements(other.movements)
        self.merged = [*self.merged, other.id, *other.merged][:_MOST_MERGED]
        self.is_major |= other.is_major and other.kind == self.kind
        self.deadline = max(self.deadline, other.deadline)
        other.open, other.merged_into = False, self.id

    def published(self) -> Incident:
        tallies = self.movements.values()
        main = max(tallies, key=_prominence, default=None)
        incident = Incident(
            incident_id=hexadecimal(self.id),
            kind=self.kind,
            open=self.open,
            start=moment(self.start),
            end=moment(self.end),
            players=len(self.players),
            alerts=self.alerts,
            summary=self.reason,
            major=self.is_major,
            at_stake=max(self.dollars),
            priority=max(self.priority),
            money=[
                Money(
                    currency=currency or None,
                    money_in=sums[IN],
                    money_out=sums[OUT],
                    # A ledger may hold both sides of a trade, or either one.
                    traded=max(sums[SENT], sums[RECEIVED]),
                    shortfall=sums[SHORTFALL],
                )
                for currency, sums in self.money.items()
            ],
            p_value=self.p_value,
            player_ids=list(filter(None, islice(self.players.values(), MAX_LISTED))),
            alert_ids=list(map(hexadecimal, self.alert_ids)),
            shared=[Shared(field=name, value=value) for name, value in self._ties()],
            movement=main and main.published(),
            movements=len({(tally.type, tally.currency, tally.item) for tally in tallies}),
            merged=list(map(hexadecimal, self.merged)),
            merged_into=hexadecimal(self.merged_into) if self.merged_into else None,
            part=self.offset % (1 << 32) << 20 | self.partition % (1 << 20),
            revision=self.revision,
        )
        incident.summary = summary(incident)
        return incident

    def _ties(self) -> list[tuple[str, str]]:
        """What is shared, and then the account at the centre of its trade."""
        ties = list(self.shared.values())
        transfers, name, hub = max(self.traders.values(), key=lambda it: it[0], default=(0, "", ""))
        if transfers > bool(ties) and (name, hub) not in ties:
            return [*ties[: MAX_LISTED - 1], (name, hub)]
        return ties


def _prominence(tally: MovementTally) -> tuple[bool, bool, bool, int]:
    """A wrong price explains why an item is bought again and again, and that explains a crowd."""
    return tally.is_severe, tally.measure < REPEATS, not tally.of_flow, tally.events


def hexadecimal(key: int) -> str:
    return f"{key:016x}"
