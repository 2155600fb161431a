"""Finds each event's type and what it does with money, and the events in which none moved."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from stream_gmm.events.roles import Role, default_role

from .draft import Draft
from .names import meanings_in, words_in
from .profiles import FieldProfile, best_first
from .vocabulary import STATUSES

_MOST_TYPES = 200
_MOST_STATUSES = 20
_MOVED, _UNMOVED = (set(words_in(STATUSES[kind])) for kind in ("moved", "unmoved"))
_TYPES = ("type + order event", "event + name")
_PERHAPS_TYPES = ("type + payment purchase name", "order")
_STATUSES = ("status payment + result", "status + order purchase event", "success + order payment")
_PERHAPS_STATUSES = ("result + order purchase payment",)
_YES, _NO = {"1", "yes", "y", "t"}, {"0", "no", "n", "f"}


def role_of(name: str) -> Role:
    """What the plain words say, in English or once put into it."""
    return default_role(name) or default_role(" ".join(meanings_in(name)) or name)


def choose_type(draft: Draft) -> None:
    """A "payment type" is mostly a card or cash, so such a name needs values with roles."""
    kinds = [it for it in draft.free if 0 < len(it.values) <= _MOST_TYPES]
    sure = best_first(kinds, *_TYPES)
    telling = [it for it in sure if any(map(role_of, it.values))]
    telling += [it for it in best_first(kinds, *_PERHAPS_TYPES) if _mostly(map(role_of, it.values))]
    varied = [it for it in sure if len(it.values) > 1]
    draft.assign("type", next(iter(telling + varied), None))


def choose_filter(draft: Draft) -> None:
    amount, kind = draft.chosen.get("amount"), draft.chosen.get("type")
    only: dict[str, list[str]] = {}
    if kind and amount:
        wanted = set(kind.texts.take(np.nan_to_num(amount.by_row) != 0))
        others = set(kind.texts) - wanted
        # Listing the rarer side lets a type that the sample lacks fall with the likelier.
        if len(others) >= len(wanted):
            only[kind.path] = sorted(wanted)
            draft.put("only", only, "the sample's other events have no amount")
        elif others:
            draft.put("exclude", {kind.path: sorted(others)}, "these events have no amount")
    if draft.values["amount"] is False or not (status := _status(draft.free)):
        return
    seen = sorted(set(status.texts.take(amount.present) if amount else status.texts))
    verdicts = {value: _moved(value, status) for value in seen}
    if not kind and _has_rows_of_refunds(status, amount):
        draft.assign("type", status)
    elif None in verdicts.values() and len(seen) > 1:
        listed = ", ".join(f'"{value}"' for value in seen)
        example = f'{{ "{status.path}" = [{listed}] }}'
        draft.ask("only", f"keep the values that mean that money moved: {example}")
    elif (moved := [it for it in seen if verdicts[it]]) and set(status.texts) - set(moved):
        only[status.path] = moved
        skipped = ", ".join(sorted(it or "(empty)" for it in set(status.texts) - set(moved)))
        draft.put("only", only, f"this skips {skipped}")
        draft.free.remove(status)


def list_roles(draft: Draft) -> None:
    if not (kind := draft.chosen.get("type")):
        return
    kept = set((draft.values.get("only") or {}).get(kind.path, kind.values))
    kept -= {"", *draft.values.get("exclude", {}).get(kind.path, ())}
    amount = draft.chosen.get("amount")
    negative = set(kind.texts.take(amount.by_row < 0)) if amount else set()
    # In a seller's report a fee is taken off the takings, and no player pays it.
    sellers_fees = any(name in negative and role_of(name) == Role.PAYMENT for name in _fees(kept))
    for name, count in Counter(kind.texts).most_common():
        role = role_of(name)
        if sellers_fees and _fees([name]):
            role = Role.NONE
        elif name == "sale" and kept & {"purchase", "buy"}:
            role = Role.SOURCE  # The player sold something.
        elif not role and kind.meanings & {"status", "result"} and _moved(name, kind):
            role = Role.PAYMENT
        if name in kept:
            draft.roles[name] = role.name.lower(), count


def _fees(names: Iterable[str]) -> list[str]:
    return [name for name in names if {"fee", "tax"}.intersection(words_in(name))]


def _status(fields: list[FieldProfile]) -> FieldProfile | None:
    """A "state" is mostly a place, so such a name needs a value that is a status."""
    kinds = [it for it in fields if 0 < len(it.values) <= _MOST_STATUSES]
    perhaps = best_first(kinds, *_PERHAPS_STATUSES)
    telling = [it for it in perhaps if _mostly(_moved(x, it) is not None for x in it.values)]
    return next(iter(best_first(kinds, *_STATUSES) + telling), None)


def _mostly(findings: Iterable[object]) -> bool:
    return bool(np.mean(list(map(bool, findings))) > 0.5)


def _moved(value: str, status: FieldProfile) -> bool | None:
    """Whether a payment in this state left money with the seller; None if that is not known."""
    words = set(words_in(value))
    if "success" in status.meanings and words & (_YES | _NO):
        return bool(words & _YES)
    if words & _UNMOVED:
        return bool("refunded" in words and words & {"partial", "partially"})
    return True if words & _MOVED or not words else None


def _has_rows_of_refunds(status: FieldProfile, amount: FieldProfile | None) -> bool:
    """Whether a refund has its own row, and is not the later state of its payment's row."""
    refunds = [it for it in status.values if role_of(it) == Role.REVERSAL]
    negative = set(status.texts.take(amount.by_row < 0)) if amount else set()
    return any(it in negative or "refund" in words_in(it) for it in refunds)
