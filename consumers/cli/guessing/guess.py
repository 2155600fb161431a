"""Works out the keys of `[events]` from a sample, each with a remark for the user."""

from dataclasses import replace

import numpy as np

from stream_gmm.columns.columnar import take
from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.records import Table
from stream_gmm.errors import SettingsError
from stream_gmm.settings.events import MAX_FEATURES, EventSettings

from ...logs.conventions import settled
from .draft import Draft
from .features import choose_features
from .identities import choose_counterparty, choose_id, choose_item, choose_links, choose_player
from .kinds import choose_filter, choose_type
from .moments import choose_time
from .money import choose_amount
from .profiles import FieldProfile
from .roles import list_roles

_FEATURES_BESIDE_AN_AMOUNT = 3


@np.errstate(over="ignore")  # A cell may hold any number.
def guess_settings(sample: Table) -> Draft:
    readable = np.delete(np.arange(len(sample)), list(sample.faults))
    profiles = [
        FieldProfile(path, take(column, readable)) for path, column in sample.columns.items()
    ]
    draft = Draft(list(profiles))
    choose_amount(draft, dated=any(len(it.times) for it in profiles))
    choose_type(draft)
    choose_filter(draft)
    priced = draft.values["amount"] is not False
    if amount := draft.chosen.get("amount"):
        _keep_rows(draft, amount)
        # A table has a column for a path with alternatives, as well as one for each of them.
        sample.columns.setdefault(amount.path, Texts.of([""] * len(sample)))
    choose_time(draft, sample)
    dated = draft.values["time"] is not False
    choose_item(draft, some_lack_amounts=bool(amount and not amount.present.all()))
    choose_player(draft, expected=priced or dated)
    choose_counterparty(draft)
    list_roles(draft)
    choose_links(draft)
    choose_id(draft)
    most = _FEATURES_BESIDE_AN_AMOUNT if priced and dated else MAX_FEATURES
    numeric, categorical, draft.left_out = choose_features(draft.free, most, priced)
    draft.values |= {"numeric": numeric, "categorical": categorical}
    if amount and not draft.roles and (amount.numbers < 0).mean() > 0.5:
        draft.doubt = (
            "most amounts are negative, and these count as money going back to the player."
        )
    _settle_conventions(draft, sample)
    if garbled := [it.path for it in profiles if "\ufffd" in "".join([it.path, *it.values])]:
        draft.doubt = f"{garbled[0]} has text that is not UTF-8. Save the log as UTF-8."
    return draft


def _keep_rows(draft: Draft, amount: FieldProfile) -> None:
    """The other fields are judged by the events that have an amount."""
    rows = np.flatnonzero(amount.present)
    if len(rows) < len(amount.present):
        draft.free = [replace(it, column=take(it.column, rows)) for it in draft.free]
        for key, it in draft.chosen.items():
            draft.chosen[key] = replace(it, column=take(it.column, rows))


def _settle_conventions(draft: Draft, sample: Table) -> None:
    known = {key: draft.values[key] or False for key in ("time", "amount", "quantity")}
    try:
        events = settled(EventSettings(**known, numeric=draft.values["numeric"]), sample)
    except SettingsError as doubt:
        draft.doubt = str(doubt)
        return
    for key in ("date_order", "decimal_mark"):
        if getattr(events, key) not in ("auto", "."):
            draft.put(key, getattr(events, key), "as the sample shows")
