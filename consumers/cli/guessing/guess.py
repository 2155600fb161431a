"""From a sample to the keys of `[events]`, each with what speaks for it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stream_gmm.decoding.records import Table, take
from stream_gmm.errors import SettingsError
from stream_gmm.settings.events import MAX_FEATURES, EventSettings

from ...logs.conventions import settled
from . import roles
from .features import choose_features, looks_like_label
from .profiles import FieldProfile

_FEATURES_BESIDE_AN_AMOUNT = 3


@dataclass
class Guess:
    values: dict[str, Any] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    """By key."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why, by path."""
    question: str = ""
    """What the sample cannot settle."""


def guess_settings(sample: Table) -> Guess:
    guess = Guess()
    sound = np.delete(np.arange(len(sample)), list(sample.faults))
    profiles = [FieldProfile(path, take(column, sound)) for path, column in sample.columns.items()]
    amount = roles.choose_amount(
        [it for it in profiles if not looks_like_label(it) or roles.is_named_money(it)]
    )
    only = _filter(profiles, amount) if amount else {}
    if amount:
        rows = np.flatnonzero(amount.present)
        profiles = [FieldProfile(it.path, take(it.column, rows)) for it in profiles]
    chosen = _cast(profiles, amount.path if amount else None)
    guess.values |= {"item": False, "counterparty": False, "links": []}
    for key, it in chosen.items():
        guess.values[key] = it.path if it else False
        guess.remarks[key] = f"such as {it.example}" if it else "none found"
    if player := chosen["player"]:
        guess.remarks["player"] = f"{len(player.values):,} in the sample"
    rest = [it for it in profiles if it not in chosen.values()]
    most = _FEATURES_BESIDE_AN_AMOUNT if amount and chosen["time"] else MAX_FEATURES
    numeric, categorical, guess.left_out = choose_features(rest, most, bool(amount))
    guess.values |= {"numeric": numeric, "categorical": categorical}
    if chosen["amount"]:
        unit = roles.amount_unit(chosen["amount"], chosen["currency"])
        guess.values["amount_unit"] = unit
        guess.remarks["amount_unit"] = "judged by the amounts: check it"
    if only:
        guess.values["only"] = only
        guess.remarks["only"] = "the sample's other events have no amount"
    _settle_conventions(guess, sample)
    if garbled := [it.path for it in profiles if "\ufffd" in "".join(it.values)]:
        guess.question = f"{garbled[0]} has text that is not UTF-8. Save the log as UTF-8."
    return guess


def _cast(profiles: list[FieldProfile], amount_path: str | None) -> dict[str, FieldProfile | None]:
    """Give each role a field, and no field two roles."""
    free = list(profiles)

    def claim(profile: FieldProfile | None) -> FieldProfile | None:
        if profile:
            free.remove(profile)
        return profile

    amount = claim(next((it for it in free if it.path == amount_path), None))
    time = claim(roles.choose_time(free))
    player = claim(roles.choose_player(free, dated=bool(time)))
    return {
        "player": player,
        "time": time,
        "amount": amount,
        "id": claim(roles.choose_id(free, [it for it in (time, amount) if it])),
        "type": claim(roles.choose_type([it for it in free if not looks_like_label(it)])),
        "currency": claim(roles.choose_currency(free, amount)) if amount else None,
    }


def _filter(profiles: list[FieldProfile], amount: FieldProfile) -> dict[str, list[str]]:
    """A field whose values tell the events with an amount from most of the others."""
    if amount.present.mean() > 0.95:
        return {}
    for it in sorted(profiles, key=lambda it: len(it.values)):
        wanted = it.texts.take(amount.present)
        passing = np.isin(it.texts.keys, wanted.keys)
        plain = it.present.mean() > 0.95 and it.variety < 0.7 and not len(it.numbers)
        if plain and passing[~amount.present].mean() < 0.5:
            return {it.path: sorted(set(wanted) - {""})}
    return {}


def _settle_conventions(guess: Guess, sample: Table) -> None:
    try:
        events = settled(EventSettings.model_validate(guess.values), sample)
    except SettingsError as doubt:
        guess.question = str(doubt)
        return
    for key in ("date_order", "decimal_mark"):
        if getattr(events, key) not in ("auto", "."):
            guess.values[key], guess.remarks[key] = getattr(events, key), "as the sample shows"
