"""Decides which incident each alert belongs to."""

from collections.abc import Iterable

from ..events.batch import EventBatch
from ..settings.events import EventSettings
from .case import Case
from .cases import Cases, key_of
from .entry import SENT, Entry, Flag
from .incident import MAX_LISTED
from .parameters import CONVINCING, PLAYER_PATIENCE

_OF_A_SALE = {"amount", "price", "type"}
"""The features that a sale or a launch explains. It does not explain a stranger's burst."""
_OF_A_BOT = {"hours_active"}
"""Those that not even an exploit explains."""
_OF_A_ROUTINE = {"regularity", *_OF_A_BOT}


class Grouping:
    def __init__(self, cases: Cases, fields: EventSettings) -> None:
        self._cases, self._fields = cases, fields

    def own(self, entry: Entry) -> Case | None:
        """The incident of the player's last alert, unless that was too long ago."""
        case, last = self._cases.find(entry.player)
        if case is None or not (pause := abs(entry.time - last)) > PLAYER_PATIENCE:
            return case
        return None if case.kind == "economy" or pause > case.patience else case

    def place(
        self, flag: Flag, entry: Entry, events: EventBatch, moved: Case | None, counted: Case | None
    ) -> Case:
        """Add an alert to its incident. `moved` is the economy incident of its flow or item, and
        `counted` the one that has counted its event already."""
        cases, case = self._cases, (own := self.own(entry))
        if (flag.shared or cases.knows_any(flag.values)) and (ties := self._ties(flag, entry)):
            case = self._ring(ties, flag, entry, events, own)
        elif moved and _explains(moved, flag, own):
            case = moved
        if case is None:
            case = cases.start(flag.alert_id, "player", entry)
            case.subject = flag.series
        elif own and own is not case and own.open and own.kind == "player":
            cases.merge(own, case, with_money=entry.player not in case.players)
        if case is not counted:
            case.add(entry)
        if case.subject != flag.series:
            case.subject = 0
        if flag.feature not in _OF_A_SALE:
            case.only_amounts = False
        if flag.feature in _OF_A_ROUTINE:
            case.has_routine_alert = True
            if flag.p_value < CONVINCING and case.kind != "economy":
                case.evidence.add_alerts(entry.player, 1)
        if flag.values[0]:
            case.has_transfer_alert = True
        if flag.shared:
            case.has_sharing_alert = True
        case.alerts += 1
        if len(case.alert_ids) < MAX_LISTED:
            case.alert_ids.append(flag.alert_id)
        if entry.player:
            cases.bind(entry.player, case, entry.time)
        cases.touch(case, entry.time)
        return case

    def follow_gift(self, entry: Entry, events: EventBatch, place: int) -> None:
        """Bots that give to one account are a ring, though their gifts raise no alert."""
        cases, own = self._cases, self.own(entry)
        if not own or not own.has_routine_alert or own.kind == "economy" or entry.direction != SENT:
            return
        receiver, field = events.counterparty.keys.item(place), str(self._fields.counterparty)
        # The key is not the receiver's own, which leads to the incident of the receiver's alerts.
        key = key_of(receiver, 1)
        other = cases.find(key)[0]
        if other and other is not own and other.kind != "economy":
            own = self._joined([own, other], key_of(receiver, 0), entry)
            own.add_trader(receiver, field, events.counterparty[place])
        cases.bind(key, own)

    def _joined(self, parts: Iterable[Case | None], new_id: int, entry: Entry) -> Case:
        """Merge them into one ring. Of their ids and `new_id`, unless that is 0, the lowest wins.

        Ids follow from what is shared, so all workers agree on them.
        """
        joining = {it.id: it for it in parts if it and it.kind != "economy"}
        ids = [it.id for it in joining.values() if it.kind == "ring"]
        ring = self._cases.start(min([new_id, *ids] if new_id else ids), "ring", entry)
        for other in joining.values():
            if other is not ring:
                self._cases.merge(other, ring)
        return ring

    def _ties(self, flag: Flag, entry: Entry) -> dict[int, Case | None]:
        """The values that tie an alert to other accounts, each with its incident if it has one.

        Only a value that the detector found to be shared by too many, or a partner with alerts of
        their own, is a tie: a cafe's device is none.
        """
        ties: dict[int, Case | None] = {}
        for key in flag.values:
            case = self._cases.find(key)[0]
            if case and case.kind != "economy" and key != entry.player:
                ties[key] = case
        if flag.shared:
            ties[flag.shared] = self._cases.find(flag.shared)[0]
        return ties

    def _ring(
        self,
        ties: dict[int, Case | None],
        flag: Flag,
        entry: Entry,
        events: EventBatch,
        own: Case | None,
    ) -> Case:
        """Join all that the alert ties together."""
        cases, shared, partner = self._cases, flag.shared, flag.values[0]
        parts = own, *ties.values()
        if shared:
            known = ties[shared]
            new_id = 0 if known and shared in known.shared else key_of(shared, 0)
        else:
            new_id = 0 if any(it and it.kind == "ring" for it in parts) else key_of(min(ties), 0)
        ring = self._joined(parts, new_id, entry)
        if partner in ties or shared == entry.player:
            field = str(self._fields.counterparty)
            ring.add_trader(partner, field, events.counterparty[flag.event])
            ring.add_trader(entry.player, field, entry.player_id)
        if shared or not ring.has_sharing_alert:
            cases.bind(shared or min(ties), ring)
        # To deal with a suspect is not to share one: the suspect may have no other partner.
        if shared and (shared, flag.feature) != (partner, "partner"):
            if shared not in ring.shared and len(ring.shared) < MAX_LISTED:
                ring.shared[shared] = self._named(shared, events, flag.event)
            is_transfer = shared in (partner, entry.player)
            if not (is_transfer and events.item.keys[flag.event]):
                ring.evidence.weigh(entry.player, flag, is_gift=is_transfer)
        return ring

    def _named(self, key: int, events: EventBatch, place: int) -> tuple[str, str]:
        fields = self._fields
        names = (*fields.links, fields.counterparty)
        for name, column in zip(names, (*events.links, events.counterparty), strict=False):
            if column.keys[place] == key:
                return str(name), column[place]
        return str(fields.counterparty or fields.player), events.player[place]


def _explains(moved: Case, flag: Flag, own: Case | None) -> bool:
    """An account that already has alerts about other things stays in its own incident."""
    if own and own.kind != "economy" and own.subject != flag.series:
        return False
    return flag.feature not in _OF_A_BOT if moved.is_exploit else flag.feature in _OF_A_SALE
