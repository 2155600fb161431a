"""An incident as it is kept while it is open."""

import math
from itertools import islice

from msgspec import field

from ..detection.alerts import Shared
from .economy.tables import REPEATS
from .entry import IN, NOWHERE, OUT, RECEIVED, SENT, SHORTFALL, Entry
from .incident import MAX_LISTED, Incident, Kind, Money
from .parameters import (
    EXPLOIT_PATIENCE,
    MAJOR_RING,
    PERSISTENT_ALERTS,
    PERSISTENT_PATIENCE,
    PLAYER_PATIENCE,
    RING_PATIENCE,
    SALE_PATIENCE,
)
from .sentences import summary
from .tally import MovementTally, Span, moment

_MOST_CURRENCIES = 32
_MOST_MERGED = _MOST_MOVEMENTS = 1000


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
    sharing_alerts: int = 0
    """Those that were raised for what their account shares with too many others."""
    only_amounts: bool = True
    """Whether a sale could explain all of its alerts."""
    alert_ids: list[int] = field(default_factory=list)
    p_value: float = 1.0
    reason: str = ""
    """The summary of its most unlikely alert."""
    subject: int = 0
    """The series that all of a player's alerts are on, or 0 if they are on several."""
    money: dict[str, list[float]] = field(default_factory=dict)
    dollars: list[float] = field(default_factory=list)
    priority: list[float] = field(default_factory=list)
    """Each list has a sum for every direction of an `Entry`."""
    shared: dict[int, tuple[str, str]] = field(default_factory=dict)
    movements: dict[int, MovementTally] = field(default_factory=dict)
    was_major: bool = False
    is_severe: bool = False
    is_exploit: bool = False
    """Whether it is a severe movement of one thing, and not a broad or a mild one."""
    merged: list[int] = field(default_factory=list)
    merged_into: int = 0

    @property
    def patience(self) -> float:
        if self.kind == "economy":
            return EXPLOIT_PATIENCE if self.is_exploit else SALE_PATIENCE
        if self.kind == "ring" and self.sharing_alerts:
            return RING_PATIENCE
        return PERSISTENT_PATIENCE if self.alerts >= PERSISTENT_ALERTS else PLAYER_PATIENCE

    @property
    def is_major(self) -> bool:
        if self.kind == "economy":
            return self.is_severe
        if self.kind == "ring":
            # Flagged trades with one busy merchant add up by chance, and must not page anyone.
            return min(len(self.players), self.sharing_alerts) >= MAJOR_RING
        return self.alerts >= PERSISTENT_ALERTS

    def follow(self, movements: dict[int, MovementTally]) -> None:
        self.movements = dict(islice((movements | self.movements).items(), _MOST_MOVEMENTS))
        items = {tally.item for tally in self.movements.values()} - {""}
        self.is_severe = any(tally.is_severe for tally in self.movements.values())
        self.is_exploit = self.is_severe and len(items) <= 2

    def add(self, entry: Entry) -> None:
        self.include(entry.player, entry.player_id, entry.time, entry.time)
        self.add_money(entry, entry.direction, entry.amount)

    def add_money(self, entry: Entry, direction: int, amount: float) -> None:
        """An amount in the entry's currency."""
        self._count(
            entry.currency, direction, amount, amount * entry.dollars, amount * entry.priority
        )

    def _count(
        self, currency: str, direction: int, amount: float, dollars: float, priority: float
    ) -> None:
        if not self.dollars:
            self.dollars, self.priority = [0.0] * NOWHERE, [0.0] * NOWHERE
        if direction == NOWHERE:
            return
        self.dollars[direction] += dollars
        self.priority[direction] += priority
        if amount and (currency in self.money or len(self.money) < _MOST_CURRENCIES):
            self.money.setdefault(currency, [0.0] * NOWHERE)[direction] += amount

    def absorb(self, other: "Case", with_money: bool = True) -> None:
        """Count all that the other has, and close it."""
        self.include(0, "", other.start, other.end)
        for player, player_id in other.players.items():
            self.include(player, player_id, math.nan, math.nan)
        for direction in range(len(other.dollars) * with_money):
            self._count("", direction, 0, other.dollars[direction], other.priority[direction])
            for currency, sums in other.money.items():
                self._count(currency, direction, sums[direction], 0, 0)
        self.alerts += other.alerts
        self.sharing_alerts += other.sharing_alerts
        self.alert_ids = (self.alert_ids + other.alert_ids)[:MAX_LISTED]
        self.p_value = min(self.p_value, other.p_value)
        self.shared = dict([*self.shared.items(), *other.shared.items()][:MAX_LISTED])
        self.follow(other.movements)
        self.merged = [*self.merged, other.id, *other.merged][:_MOST_MERGED]
        self.was_major |= other.was_major and other.kind == self.kind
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
            at_stake=max(self.dollars, default=0),
            priority=max(self.priority, default=0),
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
            shared=[Shared(field=name, value=value) for name, value in self.shared.values()],
            movement=main and main.published(),
            movements=len({(tally.type, tally.currency, tally.item) for tally in tallies}),
            merged=list(map(hexadecimal, self.merged)),
            merged_into=hexadecimal(self.merged_into) if self.merged_into else None,
            part=self.offset % (1 << 32) << 20 | self.partition % (1 << 20),
            revision=self.revision,
        )
        incident.summary = summary(incident)
        return incident


def _prominence(tally: MovementTally) -> tuple[bool, bool, bool, int]:
    """A wrong price explains why an item is bought again and again, and that explains a crowd."""
    return tally.is_severe, tally.measure < REPEATS, not tally.of_flow, tally.events


def hexadecimal(key: int) -> str:
    return f"{key:016x}"
