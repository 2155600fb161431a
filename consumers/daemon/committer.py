"""Tells the group which records have had their alerts delivered."""

import time

from ..kafka.client import Member, Offsets
from .health import Health, Trouble

_IDLE_SECONDS = 5


class Committer:
    def __init__(self, member: Member, health: Health) -> None:
        self._member, self._health = member, health
        self._offsets: Offsets = {}
        self._committed_at = 0.0

    def commit(self, offsets: Offsets) -> None:
        # Repeating a commit is how an idle worker finds out that it has been fenced.
        is_due = offsets != self._offsets or time.monotonic() - self._committed_at > _IDLE_SECONDS
        if offsets and is_due and self._health.may_try(Trouble.COMMITTING):
            with self._health.guard(Trouble.COMMITTING):
                self._member.commit(offsets)
                self._offsets, self._committed_at = offsets, time.monotonic()
