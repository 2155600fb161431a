"""What each type of event does with money: the user's table first, then its plain words."""

import logging
import re
from collections import Counter
from collections.abc import Mapping
from enum import IntEnum
from functools import lru_cache

import numpy as np

from ..columns.arrays import State
from .batch import EventBatch
from .rates import Rank, Rates

_log = logging.getLogger(__name__)

_MOST_NAMED = 20
_OTHERS = "(others)"


class Role(IntEnum):
    """What an event does with money, as its player sees it."""

    UNSURE = 0
    PAYMENT = 1
    REVERSAL = 2
    PAYOUT = 3
    SOURCE = 4
    SINK = 5
    SENT = 6
    RECEIVED = 7
    NONE = 8


_PLAIN_WORDS = {
    Role.PAYMENT: """purchase buy bought iap payment pay paid order checkout charge deposit topup
        recharge reload subscription subscribe renewal renew invoice fee donation offer bundle pack
        microtransaction""",
    Role.REVERSAL: """refund chargeback dispute void cancel cancellation cancelation return reversal
        reverse rollback""",
    Role.PAYOUT: "withdraw withdrawal withdrawn cashout payout",
    Role.SOURCE: """source reward bonus earn earning win won winning prize jackpot loot drop grant
        faucet mint sell sold cashback compensation""",
    Role.SINK: "sink spend spent bet wager stake craft crafting repair consume burn",
    Role.SENT: "send sent",
    Role.RECEIVED: "receive",
    Role.NONE: """fail failure decline denied reject error pending attempt request initiate abandon
        expire expiration view impression click login logout uncancellation unsubscribe""",
    Role.UNSURE: "trade transfer gift adjustment trial cart test sandbox not no",
}
_WORDS = {word: role for role, words in _PLAIN_WORDS.items() for word in words.split()}
_LONG_WORDS = "|".join(word for word in [*_WORDS, "failed"] if len(word) > 5)
_GLUED = re.compile(rf"(?=(?:{_LONG_WORDS})(?:s|d|ed)?$)")
_TWO_WORD_NOUNS = re.compile(r"\b(charge|cash|pay|top|check|roll) (back|out|up)\b")
_SUCCESSES = {"completed", "succeeded", "approved", "confirmed", "settled", "captured", "verified"}
_SUCCESSES |= {"validated", "processed", "placed", "issued", "claimed", "collected", "finished"}
_TO_THE_PLAYER = {Role.REVERSAL, Role.PAYOUT}


@lru_cache(maxsize=4096)
def default_role(name: str) -> Role:
    """The role of a type that `events.roles` does not list. An event with no type is a payment.

    >>> [default_role(name).name for name in ("iap", "voided_purchase", "refund_declined", "x7")]
    ['PAYMENT', 'REVERSAL', 'NONE', 'UNSURE']
    """
    words = _words(name)
    if not name or words in (["sale"], ["sales"]):
        return Role.PAYMENT
    stems = [_stem(word) for word in words]
    known = [stem for stem in stems if stem in _WORDS]
    roles = [_WORDS[stem] for stem in known]
    if Role.NONE in roles:
        return Role.NONE
    if not known or (stems[-1] not in _WORDS and _is_unknown_outcome(words[-1])):
        return Role.UNSURE
    if known[-1] == "fee":
        return Role.PAYMENT if set(roles) <= {Role.PAYMENT} or "cancel" in name else Role.UNSURE
    if Role.REVERSAL in roles:
        return _undoing(known)
    if roles[-1] == Role.RECEIVED and len(set(roles) - {Role.UNSURE}) > 1:
        return roles[-2]  # A payment that was received is still a payment.
    if Role.UNSURE in roles:
        return roles[-1] if roles[-1] in (Role.SENT, Role.RECEIVED) else Role.UNSURE
    # The last noun says what a thing is: a deposit bonus is a bonus.
    return roles[0] if known[-1] in ("paid", "sent", "payment") else roles[-1]


def _words(name: str) -> list[str]:
    """Types come in lower case, so the words of `inAppPurchase` are found from its end."""
    spaced = " ".join(re.findall(r"[^\W\d_]+", name[:200].lower()))
    words: list[str] = []
    for word in reversed(_TWO_WORD_NOUNS.sub(r"\1\2", spaced).split()):
        while _stem(word) not in _WORDS and (glued := _GLUED.search(word, 3)):
            word, last = word[: glued.start()], word[glued.start() :]
            words.append(last)
        words.append(word)
    return words[::-1]


def _stem(word: str) -> str:
    forms = (word.removesuffix(ending) for ending in ("", "s", "d", "ed", "led", "ped"))
    return next((form for form in forms if form in _WORDS), word)


def _is_unknown_outcome(word: str) -> bool:
    """As in `purchase_reverted`: something became of the purchase, and it may have been undone."""
    return word.endswith("ed") and word not in _SUCCESSES


def _undoing(words: list[str]) -> Role:
    """The role of a type with a word such as refund, which depends on what is being undone."""
    *others, last = words
    undone = {_WORDS[word] for word in others}
    if last in ("reverse", "reversal") and undone & _TO_THE_PLAYER:
        return Role.PAYMENT
    if last.startswith(("cancel", "void")) and (undone & _TO_THE_PLAYER or "subscription" in words):
        return Role.UNSURE  # It is likely that no money moved.
    payments = {_WORDS[word] for word in words} <= {Role.PAYMENT, Role.SINK, Role.REVERSAL}
    return Role.REVERSAL if payments else Role.UNSURE


class Roles:
    def __init__(self, table: Mapping[str, str], rates: Rates | None = None) -> None:
        self._table = {name: Role[role.upper()] for name, role in table.items()}
        self._rates = rates or Rates({})
        self.unsure: Counter[str] = Counter()
        """How many events there have been of each type whose role is in doubt."""

    def of(self, name: str) -> Role:
        return self._table[name] if name in self._table else default_role(name)

    def assign(self, events: EventBatch) -> EventBatch:
        """A negative payment of real money is a reversal.

        In a game's own currency the sign more often shows the change to the player's wallet.
        """
        roles = events.type.map(lambda name: self.of(name.decode()), np.int64)
        if np.count_nonzero(negative := events.amount < 0):
            ranks = self._rates.table["rank"][self._rates.rows(events.currency.keys)]
            negative &= (ranks >= Rank.UNRATED) | (events.type.lengths == 0)
            roles[negative & (roles == Role.PAYMENT)] = Role.REVERSAL
        return events.with_columns(role=roles)

    def count_unsure(self, events: EventBatch) -> None:
        if np.count_nonzero(events.role) == len(events.role):
            return
        types, codes = events.type.take(events.role == Role.UNSURE).distinct()
        counts = np.bincount(codes).tolist()
        for place in range(len(types)):
            name = types[place][:100]
            if name not in self.unsure and len(self.unsure) >= _MOST_NAMED:
                name = _OTHERS
            elif name not in self.unsure:
                _log.warning(
                    "the role of a type is in doubt: it is judged, but is not spend unless it is "
                    "the only type",
                    extra={"type": name, "remedy": "give it a role in events.roles"},
                )
            self.unsure[name] += counts[place]

    def state(self) -> State:
        return {"unsure": dict(self.unsure)}

    def restore(self, state: State) -> None:
        """A type that has since been given a role is no longer in doubt."""
        doubts = state["unsure"].items()
        self.unsure = Counter({name: count for name, count in doubts if not self.of(name)})
