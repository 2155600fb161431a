"""The state of release 0.1.0, in today's shape."""

import numpy as np

from ..columns.arrays import Floats, Rows, State
from ..columns.conforming import conform
from ..columns.texts import Texts
from ..events.durations import DAY
from ..segments.rfm import RFM_STATE, add_date, add_spend
from ..segments.watermarks import ERA, SLOTS, WATERMARK, watermark
from ..settings import Settings
from .changes import events_with, settings_to_save
from .format1_detector import migrate_detector
from .format1_spend import choose_currency, set_aside_mixed_totals


def from_format1(state: State, settings: Settings, features: State) -> None:
    """Release 0.1.0 saved only these `features` of its settings. The rest are taken as today's."""
    model = state["model"]
    model["settings"] = _settings(settings, features, model["segments"]["days"])
    kinds = model["segments"]["segments"] = model["segments"].pop("kinds")
    kinds["fit_size"], kinds["fit_id"] = kinds.pop("founders"), kinds.pop("seal")
    _rename_in_mixtures(model)
    name, rate = choose_currency(model, settings)
    if "players" in state:
        _players(state, int(Texts.of([name]).keys[0]), rate)
        set_aside_mixed_totals(state, settings, name, rate)
        _warmup(state["warmup"])
    migrate_detector(state, name, rate, model["settings"]["events"]["categorical"])


def _rename_in_mixtures(tree: State) -> None:
    if "strays" in tree.get("adaptation", ()):
        tree["adaptation"]["outliers"] = tree["adaptation"].pop("strays")
    for each in tree.values():
        if isinstance(each, dict):
            _rename_in_mixtures(each)


def _settings(settings: Settings, features: State, horizon_days: float) -> State:
    saved = settings_to_save(settings)
    saved["events"] |= events_with(features, settings) | {"links": [], "carry": []}
    saved["churn"]["horizon_days"] = horizon_days
    return saved


def _players(state: State, currency: int, rate: float) -> None:
    players, segments = state["players"], state["learning"]["segments"]
    players["partition_changes"] = players.pop("strays")
    clocks, ledger = segments.pop("clocks"), players["columns"].pop("ledger")
    horizon_days = state["model"]["segments"]["days"]
    rfm = players["columns"]["rfm"] = _records(ledger, rate)
    rfm["currency"] = currency
    _enter_held_events(rfm, ledger, clocks, rate, horizon_days * DAY)
    segments["watermarks"] = _watermarks(clocks, rfm, players["keys"])
    segments["period"] = segments.pop("turn")
    keys, records, now, origin = segments.pop("watched")
    segments["cohort"] = {
        "keys": keys,
        "records": _records(records, 1),
        "now": now,
        "origin": origin,
    }
    recent, warmup = state["recent"], state["warmup"]
    times: Floats = np.concatenate([clocks["now"], warmup.get("time", []), [0]])
    inherited = {"keys": recent["keys"], "until": float(np.nanmax(times))}
    window = state["model"]["settings"]["players"]["duplicate_window"]
    state["recent"] = {"inherited": inherited | {"events_left": window}}


def _records(ledger: Rows, rate: float) -> Rows:
    """Only net totals were kept, so money that went back before the upgrade is not shown apart."""
    records: Rows = conform(ledger, np.zeros(0, RFM_STATE))
    records["paid"] = np.maximum(ledger["total"], 0) / rate
    records["returned"] = np.maximum(-ledger["total"], 0) / rate
    records["buckets"] /= rate
    return records


def _enter_held_events(rfm: Rows, ledger: Rows, clocks: Rows, rate: float, horizon: float) -> None:
    """Count the events that 0.1.0 held back as too early. One far ahead is dated by arrival."""
    nows = dict(zip(clocks["partition"].tolist(), clocks["now"].tolist(), strict=True))
    for row in np.flatnonzero(ledger["held_since"]):
        time, came = float(ledger["held_time"][row]), float(ledger["held_since"][row]) * DAY
        if came > 0 and not -ERA < time - nows[ledger["partition"][row]] < 30 * DAY:
            time = came
        add_date(rfm[row], time, np.inf, horizon)
        add_spend(rfm[row], time, float(ledger["held_spend"][row]) / rate, horizon)


def _watermarks(clocks: Rows, rfm: Rows, keys: Rows) -> Rows:
    """Built from the players' last times, since a few wrong dates could move the old clocks."""
    clocks = clocks[~np.isnan(clocks["now"])]
    marks: Rows = conform(clocks, np.zeros(0, WATERMARK))
    for mark in marks:
        own = (rfm["partition"] == mark["partition"]) & (rfm["days"] > 0)
        order = np.argsort(rfm["last"][own])
        slots = keys[own][order] % np.uint64(SLOTS)
        mark["events"] = max(mark["events"], len(order))
        mark["times"][slots] = rfm["last"][own][order]
        mark["arrivals"][slots] = mark["events"] - np.arange(len(order))[::-1]
        mark["latest"] = watermark(mark)
    return marks


def _warmup(events: State) -> None:
    if events:
        size = len(events["row"])
        events["dollars"] = events.pop("worth")
        events["categorical"] = {"fields": events["categorical"]}
        events |= {name: {"fields": []} for name in ("links", "carry")}
        events |= {name: [""] * size for name in ("item", "counterparty")}
        events |= {name: np.full(size, np.nan) for name in ("quantity", "record_time")}
        events["role"] = np.zeros(size, np.int64)
