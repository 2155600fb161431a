"""Carries the detector of release 0.1.0 over, as far as today's has a place for it.

That one had a single mixture over all types, in dollars, and one habit for each player. Each type's
part of the mixture becomes its flow's, and the habit goes to the flow that had the most events.
Calibration starts from its prior, and has caught up after a few hundred events.
"""

import numpy as np

from ..columns.arrays import Keys, Rows, State
from ..columns.keys import all_owned
from ..columns.texts import Texts
from ..events.exchange_rates import UNITS_PER_DOLLAR
from ..features.familiarity import FAMILIAR
from ..features.inputs import RATED, UNNAMED, flow_key
from ..features.parameters import NARROWEST, PLAYER_MEMORY, RUNS, SESSION
from ..features.records import FLOW, HABIT

_MASS = 500.0
"""What the old mixture counts for, in events: enough to judge by, and soon outweighed."""
_POSITIVE, _NEGATIVE, _SIGN = 1, 2, 3
"""The lowest bits of a type's label."""


def migrate_detector(state: State, currency: str, rate: float, categorical: list[str]) -> None:
    """`currency` is the main one, and `rate` what 0.1.0 took it to be worth."""
    old, learning = state["model"].pop("detector", {}), state.get("learning", {})
    names = learning.pop("detector", {}).get("names")
    columns = state["players"]["columns"] if "players" in state else {}
    history, familiar, _ = (columns.pop(name, None) for name in ("history", "familiar", "strikes"))
    if not old:
        return
    is_rated = currency in UNITS_PER_DOLLAR
    money = RATED if is_rated else Texts.of([currency]).keys[0] if currency else UNNAMED
    shift = -np.log(rate * UNITS_PER_DOLLAR.get(currency, 1))
    keys, flows = _flows(old, _type_names(names), np.uint64(money), shift)
    state["model"]["detector"] = {"seen": 1, "contexts": {"flows": _table(keys, flows)}}
    if history is None or not len(flows):
        return
    main = flows["events"].argmax()
    usual = old["coarse"]["statistics"]["means"].flat[0] + shift
    known = history["sessions"] > 0
    players = state["players"]["keys"][known]
    habit_keys = all_owned(players, np.full_like(players, keys[main]))
    learning["detector"] = {
        "contexts": {"habits": _table(habit_keys, _habits(history[known], usual))},
        "names": {
            f: {"names": each} for f, each in zip(categorical, names["names"][1:], strict=False)
        },
    }
    for place, field in enumerate(categorical):
        columns[f"familiar:{field}"] = _familiar(familiar[:, place])


def type_shares(state: State) -> dict[tuple[str, bool], float]:
    """The share of recent events by type, and by whether the amount was negative."""
    if not (old := state["model"].get("detector")):
        return {}
    types = _type_names(state["learning"]["detector"].get("names"))
    labels, counts = old["vocabulary"]["keys"][0].tolist(), old["vocabulary"]["counts"][0]
    return {
        (types[label & ~_SIGN], label & _SIGN == _NEGATIVE): count / counts.sum()
        for label, count in zip(labels, counts.tolist(), strict=True)
        if count and label & ~_SIGN in types and label & _SIGN in (_POSITIVE, _NEGATIVE)
    }


def _type_names(names: State | None) -> dict[int, str]:
    """By label. A model with no players beside it has only the commonest types to go by."""
    if names:
        found = [name.removesuffix(" of a negative amount") for name in names["names"][0]]
    else:
        found = ["purchase", "refund", "deposit", "withdrawal", "iap", "transaction"]
    found.append("")
    labels = Texts.of(found).keys & np.uint64(0xFFFF_FFFF - _SIGN)
    return dict(zip(labels.tolist(), found, strict=True))


def _flows(old: State, types: dict[int, str], money: np.uint64, shift: float) -> tuple[Keys, Rows]:
    fine = old["fine"]["statistics"]
    means, variances = fine["means"][:, 0, 0] + shift, fine["covariances"][:, 0, 0, 0]
    counts = fine["counts"][:, 0] * _MASS / fine["mass"].sum()
    keys: list[np.uint64] = []
    flows = np.zeros(counts.shape[1], FLOW)
    for code, label in enumerate(old["vocabulary"]["keys"][0, : counts.shape[1]].tolist()):
        name, masses = types.get(label & ~_SIGN), counts[:, code]
        if name is None or label & _SIGN not in (_POSITIVE, _NEGATIVE) or not masses.any():
            continue
        flow, negative = flows[len(keys)], label & _SIGN == _NEGATIVE
        keys.append(flow_key(Texts.of([name]).keys[0], money, negative))
        centre = np.average(means, weights=masses)
        spread = np.average((means - centre) ** 2 + variances, weights=masses)
        _fill(flow["amounts"], masses, means, variances)
        _fill(flow["habits"], masses.sum(keepdims=True) / 5, np.zeros(1), np.array([spread / 2]))
        flow["baseline"] = masses.sum(), centre, 0.8 * np.sqrt(spread), means[masses.argmax()]
        flow["events"], flow["money"], flow["negative"] = 2 + masses.sum(), money, negative
    return np.array(keys, np.uint64), flows[: len(keys)]


def _fill(mixture: Rows, masses: Rows, means: Rows, variances: Rows) -> None:
    size = len(masses)
    mixture["mass"][:size], mixture["mean"][:size] = masses, means
    mixture["variance"][:size], mixture["total"] = variances, masses.sum()
    mixture["precision"][:size] = (variances + NARROWEST**2) ** -0.5


def _habits(history: Rows, usual: float) -> Rows:
    """Its sizes were relative to the usual event's, and drawn towards it by two sessions."""
    habits, sessions = (
        np.zeros(len(history), HABIT),
        history["sessions"].clip(1, int(PLAYER_MEMORY)),
    )
    baseline = habits["baseline"]
    baseline["weight"], baseline["deviation"] = sessions, 0.5
    baseline["centre"] = baseline["example"] = usual + history["usual_size"] * (1 + 2 / sessions)
    habits["record"] = np.maximum(usual + history["record"], baseline["centre"])
    for scale in range(SESSION, len(RUNS)):
        habits["runs"][:, scale] = sessions
        habits["usual_runs"][:, scale] = history["usual_length"] - 1
    return habits


def _familiar(values: Rows) -> Rows:
    """It kept three values for each player, as the low 32 bits of their keys."""
    known = np.zeros(len(values), FAMILIAR)
    known["seen"] = np.bitwise_or.reduce((values != 0) << (values & 31), axis=1)
    known["usual"] = values[:, 0]
    return known


def _table(keys: Keys, records: Rows) -> State:
    return {"keys": keys, "records": records, "idle": np.zeros(len(keys), np.int32)}
