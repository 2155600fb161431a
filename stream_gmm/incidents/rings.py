"""Whether a ring's alerts are more than chance and honest sharing can explain."""

import msgspec

from .entry import Flag
from .parameters import COMPELLING, CONVINCING, MAJOR_RING, RING_OF_SUSPECTS, SUSPECT_ALERTS

_MOST_COUNTED = 1000


class RingEvidence(msgspec.Struct):
    """Alerts on what accounts share are not independent: one new cafe or merchant raises dozens.

    So only alerts with a low p-value count, and a transfer only if nothing was given in return.
    """

    sharers: dict[int, bool] = {}
    """The accounts with such an alert on a card, a device or a gift."""
    alerts: dict[int, int] = {}
    """For each account, its convincing alerts on a machine-like routine."""
    suspects: int = 0
    """The accounts with many of those."""
    began_early: bool = False
    """Whether the ring has an alert from the stream's first days."""
    elsewhere: tuple[int, int] = (0, 0)
    """The `counts` of the other workers."""

    @property
    def counts(self) -> tuple[int, int]:
        return len(self.sharers), self.suspects

    @property
    def is_enough(self) -> bool:
        sharers, suspects = self.elsewhere
        return (
            len(self.sharers) + sharers >= MAJOR_RING
            or self.suspects + suspects >= RING_OF_SUSPECTS
        )

    def weigh(self, player: int, flag: Flag, is_gift: bool) -> None:
        """Count an alert on a card, a device or a gift."""
        self.began_early |= flag.is_early
        if flag.p_value < (COMPELLING if is_gift or self.began_early else CONVINCING):
            self._add_sharer(player)

    def _add_sharer(self, player: int) -> None:
        if len(self.sharers) < MAJOR_RING:
            self.sharers[player] = True

    def add_alerts(self, player: int, count: int) -> None:
        before = self.alerts.get(player, 0)
        if before < SUSPECT_ALERTS and (before or len(self.alerts) < _MOST_COUNTED):
            self.alerts[player] = before + count
            self.suspects += before + count >= SUSPECT_ALERTS

    def absorb(self, other: "RingEvidence") -> None:
        self.began_early |= other.began_early
        for player in other.sharers:
            self._add_sharer(player)
        for player, count in other.alerts.items():
            self.add_alerts(player, count)

    def forget(self, player: int) -> None:
        self.sharers.pop(player, None)
        self.alerts.pop(player, None)
