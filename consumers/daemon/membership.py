"""Membership of the consumer group, which is renewed if the worker is fenced by mistake."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from stream_gmm.events.durations import MINUTE

from ..kafka.client import BrokerError, Commit, Fenced, Member, Offsets

_TIMES, _WITHIN_SECONDS = 3, MINUTE


class Membership:
    """A `Member` that joins anew when it is fenced, and gives up only if that keeps happening.

    Kafka fences a member when another joins with its instance id. A broker that wakes from a pause
    may take the member's own abandoned request to join for such another.
    """

    def __init__(self, join: Callable[[], Member]) -> None:
        self._join, self._member = join, join()
        self._is_fenced = False
        self._fenced_at: list[float] = []

    def poll(self, on_revoke: Callable[[], None]) -> list[int] | None:
        if self._is_fenced:
            on_revoke()
            fenced, self._member = self._member, self._join()
            self._is_fenced = False
            fenced.close()
        with self._unfenced() as member:
            return member.poll(on_revoke)

    def committed(self, partitions: Collection[int]) -> dict[int, Commit]:
        with self._unfenced() as member:
            return member.committed(partitions)

    def commit(self, offsets: Offsets) -> None:
        with self._unfenced() as member:
            member.commit(offsets)

    def close(self) -> None:
        self._member.close()

    @contextmanager
    def _unfenced(self) -> Iterator[Member]:
        try:
            yield self._member
        except Fenced:
            if not self._is_fenced:
                now = time.monotonic()
                self._fenced_at = [at for at in self._fenced_at if now - at < _WITHIN_SECONDS]
                self._fenced_at.append(now)
            if len(self._fenced_at) >= _TIMES:
                raise
            self._is_fenced = True
            raise BrokerError("the group has fenced this worker, which will join again") from None
