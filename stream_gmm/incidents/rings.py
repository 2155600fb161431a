"""Whether a ring's alerts are more than chance and honest sharing can explain."""

import msgspec

from .parameters import MAJOR_RING, RING_OF_SUSPECTS, SUSPECT_ALERTS

_MOST_COUNTED = 1000


class RingEvidence(msgspec.Struct):
    """Alerts on what accounts share are not independent: one new cafe or merchant raises dozens.

    So only convincing alerts count, and trade counts only where nothing was given in return.
    """

    sharers: dict[int, bool] = {}
    """The accounts with such an alert on a card, a device or a gift."""
    alerts: dict[int, int] = {}
    """For each account, its convincing alerts on what it did by itself."""
    suspects: int = 0
    """The accounts with many of those."""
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

    def add_sharer(self, player: int) -> None:
        if len(self.sharers) < MAJOR_RING:
            self.sharers[player] = True

    def add_alerts(self, player: int, count: int) -> None:
        before = self.alerts.get(player, 0)
        if before < SUSPECT_ALERTS and (before or len(self.alerts) < _MOST_COUNTED):
            self.alerts[player] = before + count
            self.suspects += before + count >= SUSPECT_ALERTS

    def absorb(self, other: "RingEvidence") -> None:
        for player in other.sharers:
            self.add_sharer(player)
        for player, count in other.alerts.items():
            self.add_alerts(player, count)

    def forget(self, player: int) -> None:
        self.sharers.pop(player, None)
        self.alerts.pop(player, None)
