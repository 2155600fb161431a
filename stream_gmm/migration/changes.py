"""Carries saved state over to other settings. A change that is not named here needs nothing."""

import logging

import numpy as np

from ..columns.arrays import Floats, Rows, State
from ..columns.packed import in_blocks
from ..columns.texts import Texts
from ..errors import SettingsError
from ..events.durations import DAY
from ..events.rates import Rank, Rates
from ..events.roles import Role, Roles
from ..segments.rfm import BUCKETS
from ..segments.spend import ANY, Spend
from ..settings import Settings

_log = logging.getLogger(__name__)

_FILTERS = {"only", "exclude"}  # They shape nothing that is saved, and may name players.


def settings_to_save(settings: Settings) -> State:
    """Those that give saved state its meaning."""
    sections = {"events", "currencies", "players", "churn"}
    return settings.model_dump(mode="json", include=sections, exclude={"events": _FILTERS})


def features_in(saved: State) -> dict[str, bool | list[str]]:
    """Of the saved settings, those that give the detector's model its shape."""
    events = saved["events"]
    present = {key: bool(events[key]) for key in ("player", "time", "amount")}
    return present | {key: list(events[key]) for key in ("numeric", "categorical")}


def events_with(features: State, settings: Settings) -> State:
    """The event settings that give these features, with today's paths where they will do."""
    paths = settings.events.model_dump()
    return {key: (paths[key] or key) if value is True else value for key, value in features.items()}


def carry_over(state: State, settings: Settings) -> None:
    new = settings_to_save(settings)
    old = {
        name: section | state["model"]["settings"].get(name, {}) for name, section in new.items()
    }
    state["model"]["settings"] = new
    if old == new:
        return
    if "players" in state:
        _check_amounts(state, old, new)
        _held_events(state["warmup"], old["events"], new["events"])
        if new["events"]["player"] and not old["events"]["player"]:
            _drop_nameless_player(state["players"])
        _economy(state, old, new)
        if old["churn"] != new["churn"]:
            _horizon(state, old["churn"]["horizon_days"] * DAY, new["churn"]["horizon_days"] * DAY)
    if state["model"]["segments"].get("spend", {}).get("rank", -1) >= 0:
        _roles(state, old, new)
        _rates(state["model"], old, new)
    _detector(state, old, new)


def _detector(state: State, old: State, new: State) -> None:
    """Flows, items and habits hold under other fields. The mixtures over those fields do not."""
    was, now = features_in(old), features_in(new)
    model, learning = state["model"].get("detector", {}), state.get("learning", {})
    if any(was[key] != now[key] for key in ("player", "time", "amount")):
        model.clear()
        learning.pop("detector", None)
    elif was["numeric"] != now["numeric"] or (was != now and not now["player"]):
        model.pop("fields", None)
        model.get("calibration", {}).pop("fields", None)
        for name in ("block", "residuals"):
            learning.get("detector", {}).pop(name, None)
    if "players" in state and not model.get("fields"):
        for field in old["events"]["numeric"]:  # They were on the scale of those mixtures.
            state["players"]["columns"].pop(f"numbers:{field}", None)


def _economy(state: State, old: State, new: State) -> None:
    """Prices that are read in another way would look like an exploit, so they are learned anew."""
    keys = ("amount", "amount_unit", "amount_per_unit", "quantity", "time", "player")
    reread = any(old["events"][key] != new["events"][key] for key in keys)
    if reread or old["currencies"] != new["currencies"]:
        state["learning"].get("incidents", {}).pop("monitor", None)


def _check_amounts(state: State, old: State, new: State) -> None:
    was, now = old["events"], new["events"]
    named = new["currencies"]["default"] or was["currency"] or not now["currency"]
    rfm = in_blocks(state["players"]["columns"]["rfm"])
    if not named and any(each["paid"][each["currency"] == 0].any() for each in rfm):
        raise SettingsError(
            "the saved amounts have no currency, and events.currency is now set: "
            "set currencies.default to the currency that they were in"
        )
    if changed := [key for key in ("amount_unit", "amount_per_unit") if was[key] != now[key]]:
        _log.warning(
            "amounts are now read in another way, and those already counted stay as they were",
            extra={"changed": changed, "remedy": "if they were wrong, start from a replay"},
        )


def _held_events(events: State, old: State, new: State) -> None:
    """The warm-up's events lack a value in each field that has been added."""
    if not events:
        return
    size = len(events["row"])
    numbers = dict(zip(old["numeric"], events["numeric"].T, strict=True))
    events["numeric"] = np.full((size, len(new["numeric"])), np.nan)
    for place, name in enumerate(new["numeric"]):
        events["numeric"][:, place] = numbers.get(name, np.nan)
    for key in ("categorical", "links", "carry"):
        texts = dict(zip(old[key], events[key]["fields"], strict=False))
        events[key]["fields"] = [texts.get(name, [""] * size) for name in new[key]]


def _drop_nameless_player(players: State) -> None:
    """With no player field, all events were those of one player with no id."""
    named = players["keys"] != 0
    players["keys"] = players["keys"][named]
    players["columns"] = {
        name: np.asarray(each)[named] for name, each in players["columns"].items()
    }


def _horizon(state: State, old: float, new: float) -> None:
    """Begin a new period at once, and share recent spend out among buckets of the new width."""
    segments, columns = state["learning"]["segments"], state["players"]["columns"]
    segments.pop("cohort")
    marks = segments["watermarks"] = segments["watermarks"].copy()
    marks["due"] = marks["latest"]
    rfm = columns["rfm"] = np.array(columns["rfm"])
    # Spend is taken to be even within each old bucket, and within all the time before them.
    edges, first, last = _bucket_edges(rfm, old), rfm["first"], rfm["last"]
    earlier = (rfm["paid"] - rfm["returned"] - rfm["buckets"].sum(axis=1)) * (first < edges[-1])
    amounts, opens, closes = [*rfm["buckets"].T, earlier], [*edges, first], [last, *edges]
    since = np.zeros((BUCKETS + 1, len(rfm)))
    for amount, start, end in zip(amounts, opens, closes, strict=True):
        span = np.maximum(end - np.maximum(start, first), 1e-3)
        since += amount * np.clip((end + 1e-3 - _bucket_edges(rfm, new)) / span, 0, 1)
    rfm["buckets"] = np.diff(since, axis=0, prepend=0).T


def _bucket_edges(rfm: Rows, horizon: float) -> Floats:
    """(buckets, players): when each begins."""
    width = horizon / BUCKETS
    return np.asarray((np.floor(rfm["last"] / width) - np.arange(BUCKETS + 1)[:, None]) * width)


def _spend(model: State, saved: State) -> Spend:
    spend = Spend(Rates(**saved["currencies"]))
    spend.merge(spend.model() | model["segments"]["spend"])
    return spend


def _roles(state: State, old: State, new: State) -> None:
    """What has been spend stays spend, and the new roles decide what is from now on."""
    before, after = (Roles(each["events"]["roles"]) for each in (old, new))
    types = old["events"]["roles"].keys() | new["events"]["roles"].keys()
    changed = {before.of(name) for name in types if before.of(name) != after.of(name)}
    others = [(each["events"]["type"], each["currencies"]["real"]) for each in (old, new)]
    if "players" in state and (changed or others[0] != others[1]):
        rfm = state["players"]["columns"]["rfm"] = np.array(state["players"]["columns"]["rfm"])
        outranked = _spend(state["model"], old).counts(rfm["kind"]) == 0
        for name in ("paid", "returned", "unmatched", "buckets"):
            rfm[name][outranked] = 0
        rfm["kind"] = ANY
    if changed & {Role.PAYMENT, Role.SINK} or others[0] != others[1]:
        state["model"]["segments"]["spend"] |= {"kind": ANY, "types": 0}


def _rates(model: State, old: State, new: State) -> None:
    """Totals are in their own currencies, but segments and churn were learned at the old rates."""
    uses, segments = model["currencies"]["uses"], model["segments"]
    keys, spend = Texts.of(list(uses)).keys, _spend(model, new)
    before, after = _spend(model, old).dollars(keys), spend.dollars(keys)
    unit = np.argmax(np.array(list(uses.values())) * (before > 0))
    ratio = before[unit] / after[unit] if before[unit] and after[unit] else 1
    if spend.model()["rank"] != Rank.REAL:
        segments["spend"]["scale"] = spend.model()["scale"] * float(ratio)
    elif not 1 / 2 < ratio < 2:
        del segments["segments"], segments["hazard"]
