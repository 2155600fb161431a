"""The state of release 0.1.0, in today's shape."""

import logging

import numpy as np

from ..columns.arrays import Floats, Rows, State
from ..columns.conforming import conform
from ..columns.texts import Texts
from ..events.durations import DAY
from ..events.rates import Rank, Rates
from ..segments.rfm import RFM_STATE, add_date, add_spend
from ..segments.spend import ANY
from ..segments.watermarks import ERA, SLOTS, WATERMARK, watermark
from ..settings import Settings
from .changes import events_with, settings_to_save
from .format1_detector import migrate_detector

_log = logging.getLogger(__name__)

_CENT = 0.01
"""What it took a currency with no rate to be worth, in dollars."""
_RATED_SINCE = {"CNH", "CUC", "KPW", "RMB", "SLL", "SVC", "SYP", "VED", "USDC", "USDT"}


def from_format1(state: State, settings: Settings, features: State) -> None:
    """It saved only these `features` of its settings. The others are taken to be today's."""
    model = state["model"]
    model["settings"] = _settings(settings, features, model["segments"]["days"])
    model["segments"]["segments"] = model["segments"].pop("kinds")
    _rename_in_mixtures(model)
    name, rate = _spend(model, settings)
    if "players" in state:
        _players(state, int(Texts.of([name]).keys[0]), rate)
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


def _spend(model: State, settings: Settings) -> tuple[str, float]:
    """It kept all money in dollars. Give the currency to keep it in, and the rate that it had."""
    given, uses = settings.currencies, model["currencies"]["uses"]
    rates = Rates(given.rates, given.default, given.real)
    used = [name for name in uses if uses[name]]
    name = max(used, key=lambda each: (rates.rank(each), uses[each]), default=given.default)
    rank, [key] = rates.rank(name), Texts.of([name]).keys.tolist()
    built_in = rates.dollars(name) if rank == Rank.REAL and name not in _RATED_SINCE else _CENT
    rate = given.rates.get(name, built_in)
    if used:
        scale = rate if rank in (Rank.VIRTUAL, Rank.UNRATED) else 1.0
        model["segments"]["spend"] = {"rank": rank, "kind": ANY, "currency": key, "scale": scale}
    if others := [each for each in used if rates.rank(each) < Rank.UNRATED <= rank]:
        _log.warning(
            "release 0.1.0 counted a game's own currency as spend, and its totals still hold that",
            extra={"currencies": others[:5], "remedy": "start from a replay of your history"},
        )
    return name, rate


def _players(state: State, currency: int, rate: float) -> None:
    players, segments = state["players"], state["learning"]["segments"]
    players["partition_changes"] = players.pop("strays")
    clocks, ledger = segments.pop("clocks"), players["columns"].pop("ledger")
    horizon_days = state["model"]["segments"]["days"]
    rfm = players["columns"]["rfm"] = _records(ledger, rate)
    rfm["currency"] = currency
    _enter_held_events(rfm, ledger, clocks, rate, horizon_days * DAY)
    segments["watermarks"] = _watermarks(clocks, rfm, players["keys"])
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
    """An event ahead of its clock was held apart. One far ahead is dated by its arrival."""
    nows = dict(zip(clocks["partition"].tolist(), clocks["now"].tolist(), strict=True))
    for row in np.flatnonzero(ledger["held_since"]):
        time, came = float(ledger["held_time"][row]), float(ledger["held_since"][row]) * DAY
        if came > 0 and not -ERA < time - nows[ledger["partition"][row]] < 30 * DAY:
            time = came
        add_date(rfm[row], time, np.inf, horizon)
        add_spend(rfm[row], time, float(ledger["held_spend"][row]) / rate, horizon)


def _watermarks(clocks: Rows, rfm: Rows, keys: Rows) -> Rows:
    """From the players' own times, which also mends a clock that a few of them had moved."""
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
