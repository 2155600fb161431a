"""Finds the field with each event's type, and a filter for the events in which no money moved."""

from collections.abc import Iterable

import numpy as np

from stream_gmm.events.roles import Role

from .draft import Draft
from .names import words_in
from .profiles import ASIDE, FieldProfile, best_first
from .roles import money_moved, role_of

_MOST_TYPES = 200
_MOST_STATUSES = 20
_TYPES = ("type + order event", "event + name")
_PERHAPS_TYPES = ("type + payment purchase name", "order")
_STATUSES = ("status payment + result", "status + order purchase event", "success + order payment")
_PERHAPS_STATUSES = ("result + order purchase payment",)
_NO_TYPE = ASIDE | {"item", "offer", "method", "status", "result", "currency"}


def choose_type(draft: Draft) -> None:
    """A "payment type" is mostly a card or cash, so such a name needs values with roles."""
    kinds = [it for it in draft.free if 0 < len(it.values) <= _MOST_TYPES]
    by_name = best_first(kinds, *_TYPES)
    filled = [it for it in kinds if it.present.mean() > 0.9 and not it.meanings & _NO_TYPE]
    candidates = [
        *(it for it in by_name if any(map(role_of, it.values))),
        *(it for it in best_first(kinds, *_PERHAPS_TYPES) if _mostly(map(role_of, it.values))),
        *(it for it in by_name if len(it.values) > 1),
        *filter(_has_several_roles, filled),
        *best_first(filled, "reason + order event type code id"),
    ]
    draft.assign("type", next(iter(candidates), None))


def _has_several_roles(it: FieldProfile) -> bool:
    """Whatever its name, a field is the type if its values do different things with money."""
    roles = list(map(role_of, it.values))
    return _mostly(roles) and len(set(roles) - {Role.UNSURE, Role.NONE}) > 1


def choose_filter(draft: Draft) -> None:
    amount, kind = draft.chosen.get("amount"), draft.chosen.get("type")
    only: dict[str, list[str]] = {}
    if kind and amount:
        wanted = set(kind.texts.take(np.nan_to_num(amount.by_row) != 0))
        others = set(kind.texts) - wanted
        # A type that is missing from the sample is treated like most of those that are in it.
        if len(others) >= len(wanted):
            only[kind.path] = sorted(wanted)
            draft.put("only", only, "the sample's other events have no amount")
        elif others:
            draft.put("exclude", {kind.path: sorted(others)}, "these events have no amount")
    if draft.values["amount"] is False or not (status := _status(draft.free)):
        return
    seen = sorted(set(status.texts.take(amount.present) if amount else status.texts))
    outcomes = {value: money_moved(value, status) for value in seen}
    if not kind and _has_rows_of_refunds(status, amount):
        draft.assign("type", status)
    elif None in outcomes.values() and len(seen) > 1:
        listed = ", ".join(f'"{value}"' for value in seen)
        example = f'{{ "{status.path}" = [{listed}] }}'
        draft.ask("only", f"keep the values that mean that money moved: {example}")
    elif (moved := [it for it in seen if outcomes[it]]) and set(status.texts) - set(moved):
        only[status.path] = moved
        skipped = ", ".join(sorted(it or "(empty)" for it in set(status.texts) - set(moved)))
        draft.put("only", only, f"this skips {skipped}")
        draft.free.remove(status)


def _status(fields: list[FieldProfile]) -> FieldProfile | None:
    """A "state" is mostly a place, so such a name needs a value that is a status."""
    kinds = [it for it in fields if 0 < len(it.values) <= _MOST_STATUSES]
    perhaps = best_first(kinds, *_PERHAPS_STATUSES)
    likely = [it for it in perhaps if _mostly(money_moved(x, it) is not None for x in it.values)]
    return next(iter(best_first(kinds, *_STATUSES) + likely), None)


def _mostly(findings: Iterable[object]) -> bool:
    return bool(np.mean(list(map(bool, findings))) > 0.5)


def _has_rows_of_refunds(status: FieldProfile, amount: FieldProfile | None) -> bool:
    """Whether a refund has its own row, and is not the later state of its payment's row."""
    refunds = [it for it in status.values if role_of(it) == Role.REVERSAL]
    negative = set(status.texts.take(amount.by_row < 0)) if amount else set()
    return any(it in negative or "refund" in words_in(it) for it in refunds)
