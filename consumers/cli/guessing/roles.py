"""Works out what each type of event does with money, from its words and from its amounts."""

from collections import Counter

import numpy as np

from stream_gmm.columns.arrays import Bools
from stream_gmm.events.exchange_rates import is_real
from stream_gmm.events.roles import Role, default_role

from .draft import Draft
from .names import meanings_in, words_in
from .profiles import FieldProfile
from .vocabulary import STATUSES

_MOVED, _UNMOVED = (set(words_in(STATUSES[kind])) for kind in ("moved", "unmoved"))
_YES, _NO = {"1", "yes", "y", "t"}, {"0", "no", "n", "f"}


def role_of(name: str) -> Role:
    """The role that a type's words give it, in English or once translated."""
    return default_role(name) or default_role(" ".join(meanings_in(name)) or name)


def money_moved(value: str, status: FieldProfile) -> bool | None:
    """Whether a payment in this state left money with the seller; None if that is not known."""
    words = set(words_in(value))
    if "success" in status.meanings and words & (_YES | _NO):
        return bool(words & _YES)
    if words & _UNMOVED:
        return bool("refunded" in words and words & {"partial", "partially"})
    return True if words & _MOVED or not words else None


def list_roles(draft: Draft) -> None:
    if not (kind := draft.chosen.get("type")):
        return
    kept = set((draft.values.get("only") or {}).get(kind.path, kind.values))
    kept -= {"", *draft.values.get("exclude", {}).get(kind.path, ())}
    names = np.array(list(kind.texts), object)
    virtual = _in_virtual_currency(draft, len(names))
    for name, count in Counter(names).most_common():
        if name not in kept:
            continue
        rows = names == name
        # Types are compared in lower case, but `VendorBuy` shows its words only as it was written.
        words = words_in(kind.example_among(rows))
        role = role_of(name) or role_of(" ".join(words))
        if name == "sale" and kept & {"purchase", "buy"}:
            role = Role.SOURCE  # The player sold something.
        elif not role and kind.meanings & {"status", "result"} and money_moved(name, kind):
            role = Role.PAYMENT
        elif "amount" in draft.chosen:
            role = _corrected(role, set(words), draft, rows, virtual)
        draft.roles[name] = role.name.lower(), count


def _in_virtual_currency(draft: Draft, size: int) -> Bools:
    if not (currency := draft.chosen.get("currency")):
        return np.zeros(size, bool)
    virtual = {name for name in currency.values if not is_real(name.upper())}
    return np.array([name in virtual for name in currency.texts], bool)


def _corrected(role: Role, words: set[str], draft: Draft, rows: Bools, virtual: Bools) -> Role:
    """A type's role, given also the signs, currencies and counterparties of its rows."""
    amounts, partner = draft.chosen["amount"].by_row, draft.chosen.get("counterparty")
    is_virtual, negative = _nearly_all(virtual[rows]), _nearly_all(amounts[rows] < 0)
    if role == Role.PAYMENT and words & {"fee", "tax"} and (amounts[rows] < 0).any():
        return Role.NONE  # In a seller's report a fee is taken off the takings.
    if role == Role.PAYMENT and negative:
        return Role.SINK  # The ledger is the wallet's. As payments these would count as refunds.
    if role == Role.NONE and is_virtual and not words & _UNMOVED:
        role = Role.UNSURE  # A login or an advert that has an amount is a reward.
    # A positive amount shows a direction only in a ledger that also has negative ones.
    positive = _nearly_all(amounts[rows] > 0) and (amounts[virtual] < 0).any()
    leaves, arrives = negative or "out" in words, positive or "in" in words
    if role or not (leaves or arrives):
        return role
    if partner and _nearly_all(partner.present[rows]):
        return Role.SENT if leaves else Role.RECEIVED
    return (Role.SINK if leaves else Role.SOURCE) if is_virtual else role


def _nearly_all(holds: Bools) -> bool:
    return bool(holds.mean() > 0.95)
