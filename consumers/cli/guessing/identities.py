"""Finds the fields that name someone or something: player, counterparty, item, links and id."""

import numpy as np

from stream_gmm.settings.events import MAX_LINKS

from .draft import Draft
from .names import KNOWN_MEANINGS
from .profiles import ASIDE, PARTIES, FieldProfile, best_first, combinations, named

_WHO = "player|customer"
_PARTY = "player customer account id code name email address"
_PLAYERS = (
    "player id + event",
    "customer unique id",
    "customer id|code + event order account",
    f"sender + {_PARTY}",
    f"{_WHO} + account",
    "account id|code",
    f"email + {_PARTY} contact",
    f"{_WHO} name + player customer full",
    f"{_WHO} id + * local",
    "account + name",
    "card id + customer side",
    "kafka id",
)
_PARTNERS = (
    f"receiver + {_PARTY}",
    f"partner + {_PARTY} trade",
    f"other player|customer|account + {_PARTY}",
)
_ITEMS = (
    "item id|code|event + id line order purchase",
    "item + line order purchase",
    "offer id|code + item",
    "item name + line order purchase",
    "offer + name",
)
_LINKS = (
    "device id|fingerprint",
    "card id|fingerprint + payment side",
    "ip + customer address",
    "payment method id|fingerprint",
)
_EVENT_IDS = ("event id", "order|purchase|payment|bet id + payment", "id")
_NO_ONE = ASIDE | {"type", "reason", "currency", "item", "amount", "price"}
_NO_ONE |= {"status", "result", "time", "date"}
_FEW = 20
"""A field with no more values than this sorts events into kinds, and does not name a person."""


def choose_player(draft: Draft, expected: bool) -> None:
    """`expected` says that the rows are dated or have amounts, and so are not just numbers."""
    ids = [it for it in draft.free if it.is_whole and not (len(it.times) and not len(it.numbers))]
    filled = [it for it in ids if it.present.mean() > 0.5]
    groups = named([it for it in filled if not _is_a_kind(it)], *_PLAYERS)
    if not groups:
        sparse = [it for it in best_first(ids, *_PLAYERS) if it.values or "id" in it.meanings]
        others = [it for it in filled if _could_be_a_player(it, draft.chosen.get("item"))]
        draft.offer("player", sparse + others if expected else [])
        if draft.values["player"] is False:
            draft.put("player", False, "no field names a player, so each event is judged alone")
        return
    # Guests have no customer id, but they do have an email address.
    fullest = max(it.present.mean() for group in groups[:3] for it in group)
    best, *rivals = next(it for it in groups if max(x.present.mean() for x in it) > fullest - 0.05)
    if all(combinations(best, it) == len(best.values) == len(it.values) for it in rivals):
        draft.assign("player", best)
        draft.remarks["player"] += f"; {len(best.values):,} in the sample"
    else:
        draft.offer("player", [best, *rivals])


def _is_a_kind(it: FieldProfile) -> bool:
    """As a field named Customer is, if it holds "new" and "returning"."""
    is_text = not (it.meanings & {"id", "code", "email"} or len(it.numbers))
    wordy = is_text and all(value.isalpha() for value in it.values[:4])
    return wordy and len(it.values) <= 3 and it.present.sum() > _FEW


def _could_be_a_player(it: FieldProfile, item: FieldProfile | None) -> bool:
    describes_item = item and combinations(item, it) == len(item.values) < item.present.sum() / 2
    if it.meanings & _NO_ONE or describes_item:
        return False
    unknown = not it.meanings & (KNOWN_MEANINGS - {"id", "code", "name", "card"})
    repeats = len(it.values) > _FEW and it.variety < 0.9
    return bool(it.meanings & PARTIES or it.meanings == {"name"} or (unknown and repeats))


def choose_item(draft: Draft, some_lack_amounts: bool) -> None:
    items = best_first((it for it in draft.free if it.values and it.is_whole), *_ITEMS)
    # A line's number and an app's id have few values beside the item's own code.
    most = max((len(it.values) for it in items), default=0)
    item = next((it for it in items if 2 * len(it.values) > most), None)
    if item and "line" in item.meanings and some_lack_amounts:
        for key in ("item", "quantity"):
            draft.put(key, False, "the amount is for a whole order, and not for its first line")
    else:
        draft.assign("item", item)


def choose_counterparty(draft: Draft) -> None:
    """A seller or a target is a counterparty only if it is sometimes a player."""
    player = draft.chosen.get("player")
    ids = [it for it in draft.free if it.values and it.is_whole] if player else []
    players = set(player.values if player else ())
    partners = [
        it
        for it in best_first(ids, *_PARTNERS)
        if "receiver" in it.meanings or players.intersection(it.values)
    ]
    partners += [it for it in ids if player and _holds_other_players(it, player)]
    draft.assign("counterparty", next(iter(partners), None))


def _holds_other_players(it: FieldProfile, player: FieldProfile) -> bool:
    """Whether its values are mostly players' ids, and vary among one player's events.

    Small numbers do not count, since a level or an item's number can equal an id by chance.
    """
    if len(it.values) <= _FEW or (len(it.numbers) and np.median(it.numbers) < 10_000):
        return False
    mostly_players = 2 * len(set(player.values).intersection(it.values)) > len(it.values)
    return mostly_players and combinations(it, player) > len(set(player.texts.take(it.present)))


def choose_links(draft: Draft) -> None:
    """A field named Device may only hold "phone" and "tablet"."""
    bare = [it for it in best_first(draft.free, "device|card") if len(it.values) > 5 * _FEW]
    named_ids = [it for it in best_first(draft.free, *_LINKS) if len(it.values) > 1]
    links = (named_ids + [it for it in bare if it.is_whole])[:MAX_LINKS]
    draft.free = [it for it in draft.free if it not in links]
    draft.put("links", [it.path for it in links], "" if links else "no device, card or address")


def choose_id(draft: Draft) -> None:
    """An id that different events share, as an order's lines do, would drop them as repeats."""
    others = [draft.chosen[key] for key in ("time", "amount", "item") if key in draft.chosen]
    ids = (
        it
        for it in best_first(draft.free, *_EVENT_IDS)
        if (it.meanings == {"id"} or it.endings[-1] != {"id"} or it.meanings & {"event", "order"})
        and it.variety > 0.5
        and combinations(it, *others) == len(it.values)
    )
    draft.assign("id", next(ids, None))
