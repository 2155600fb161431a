"""Decides which incident each alert belongs to."""

import math
from typing import NamedTuple

from ..events.batch import EventBatch
from ..settings.events import EventSettings
from .case import Case
from .cases import Cases, key_of
from .entry import Entry
from .incident import MAX_LISTED
from .parameters import PLAYER_PATIENCE

_OF_A_SALE = {"amount", "price", "type"}
"""The features that a sale or a launch explains. It does not explain a stranger's burst."""
_OF_A_BOT = {"hours_active"}
"""Those that not even an exploit explains."""


class Flag(NamedTuple):
    """What is known of an alert without building it."""

    event: int
    alert_id: int
    p_value: float
    feature: str
    shared: int
    series: int
    counterparty: int
    links: tuple[int, ...]


class Grouping:
    def __init__(self, cases: Cases, fields: EventSettings) -> None:
        self._cases, self._fields = cases, fields

    def place(
        self, flag: Flag, entry: Entry, events: EventBatch, moved: Case | None, counted: Case | None
    ) -> Case:
        """Add an alert to its incident. `moved` is the economy incident of its flow or item, and
        `counted` the one that has counted its event already."""
        cases, own = self._cases, self._own(entry)
        case = self._ring(flag, entry, events, own) or _chosen(flag, own, moved)
        if not case:
            case = cases.start(flag.alert_id, "player", entry)
            case.subject = flag.series
        if own and own.open and own is not case and own.kind == "player":
            cases.merge(own, case, with_money=entry.player not in case.players)
        if case is not counted:
            case.add(entry)
        if case.subject != flag.series:
            case.subject = 0
        case.alerts += 1
        case.sharing_alerts += bool(flag.shared)
        case.only_amounts &= flag.feature in _OF_A_SALE
        if len(case.alert_ids) < MAX_LISTED:
            case.alert_ids.append(flag.alert_id)
        if entry.player:
            cases.bind(entry.player, case, entry.time)
        cases.touch(case, entry.time)
        return case

    def _own(self, entry: Entry) -> Case | None:
        """The incident of the player's last alert, unless that was too long ago."""
        case, last = self._cases.find(entry.player)
        patience = case.patience if case and case.kind != "economy" else PLAYER_PATIENCE
        return None if abs(entry.time - last) > patience else case

    def _ring(self, flag: Flag, entry: Entry, events: EventBatch, own: Case | None) -> Case | None:
        """Join all that the alert ties together. Only a value that the detector found to be shared
        by too many, or a partner with alerts of their own, is a tie: a cafe's device is none."""
        cases = self._cases
        found = {key: cases.find(key)[0] for key in (flag.counterparty, *flag.links) if key}
        ties: dict[int, Case | None] = {
            key: case
            for key, case in found.items()
            if case and case.kind != "economy" and key != entry.player
        }
        if flag.shared:
            ties[flag.shared] = cases.find(flag.shared)[0]
        if not ties:
            return None
        touched = {it.id: it for it in (own, *ties.values()) if it and it.kind != "economy"}
        # The id follows from what is shared, and the lowest wins, so that all workers agree on it.
        ids = [it.id for it in touched.values() if it.kind == "ring"]
        if flag.shared and not any(flag.shared in it.shared for it in touched.values()):
            ids.append(key_of(flag.shared, 0))
        ring = cases.start(min(ids, default=key_of(min(ties), 0)), "ring", entry)
        for other in touched.values():
            if other is not ring:
                cases.merge(other, ring)
        for key in ties:
            if key == flag.shared or not ring.shared:
                cases.bind(key, ring, math.nan)
                if key not in ring.shared and len(ring.shared) < MAX_LISTED:
                    ring.shared[key] = self._named(key, events, flag.event)
        return ring

    def _named(self, key: int, events: EventBatch, place: int) -> tuple[str, str]:
        fields = self._fields
        names = (*fields.links, fields.counterparty)
        for name, column in zip(names, (*events.links, events.counterparty), strict=False):
            if column.keys[place] == key:
                return str(name), column[place]
        return str(fields.counterparty or fields.player), events.player[place]


def _chosen(flag: Flag, own: Case | None, moved: Case | None) -> Case | None:
    """An account that is already in trouble for other things stays in its own incident."""
    if not moved or (own and own.kind != "economy" and own.subject != flag.series):
        return own
    explained = flag.feature not in _OF_A_BOT if moved.is_exploit else flag.feature in _OF_A_SALE
    return moved if explained else own
