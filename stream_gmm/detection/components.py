"""The mixtures' components in the user's units, for metrics and pages."""

from collections.abc import Iterator
from math import erf, exp, log, sqrt

import numpy as np

from ..columns.arrays import Floats
from ..columns.texts import Texts
from ..events.currencies import Unit
from ..events.exchange_rates import UNITS_PER_DOLLAR
from ..features.inputs import RATED, UNNAMED
from ..features.table import KeyedTable
from ..mixture.univariate import COMPONENTS, ESTABLISHED
from ..settings.events import EventSettings
from .fields import FieldModel
from .status import DOLLAR_EDGES, Component

_LOG_EDGES = np.log(DOLLAR_EDGES[DOLLAR_EDGES > 0]).tolist()
_FLOWS_SHOWN = 4


def components(
    flows: KeyedTable, fields: FieldModel | None, settings: EventSettings, unit: Unit
) -> tuple[Component, ...]:
    """Those over the amounts of the busiest flows in `unit`, or else those over the numbers."""
    if settings.amount:
        return tuple(_of_amounts(flows, unit))
    if not fields:
        return ()
    means, fine = fields.scaler.restore(fields.fine.means.T).T.tolist(), fields.fine
    named = (
        {k: v for k, v in zip(settings.numeric, each, strict=False) if v == v} for each in means
    )
    return tuple(
        map(Component, fine.ids.tolist(), fine.weights.tolist(), named, [None] * len(means))
    )


def _of_amounts(flows: KeyedTable, unit: Unit) -> Iterator[Component]:
    money, own = flows.records["money"], Texts.of([unit.name]).keys[0]
    rated = (money == RATED) & (unit.name in UNITS_PER_DOLLAR or not unit.name)
    shown = (rated | (money == own) | (money == UNNAMED)) & (flows.records["amounts"]["total"] > 0)
    events = flows.records["events"] * shown
    rows = [row for row in np.lexsort((flows.keys, -events))[:_FLOWS_SHOWN] if events[row]]
    for row in rows:
        flow = flows.records[row]
        mixture, sign = flow["amounts"], -1 if flow["negative"] else 1
        units = UNITS_PER_DOLLAR.get(unit.name, 1) if rated[row] else 1
        masses = mixture["mass"] * (mixture["mass"] > min(ESTABLISHED, mixture["mass"].max() / 2))
        for k in np.flatnonzero(masses).tolist():
            mean = mixture["mean"][k] + log(units)
            yield Component(
                id=int(flows.keys[row]) % 10_000 * COMPONENTS + k,
                weight=float(events[row] / events[rows].sum() * masses[k] / masses.sum()),
                means={"amount": sign * exp(mean)},
                dollar_shares=_shares(mean + log(unit.dollars), 1 / mixture["precision"][k])[
                    ::sign
                ],
            )


def _shares(mean: float, deviation: float) -> Floats:
    """Of a log-normal distribution, in each bin of `DOLLAR_EDGES`."""
    below = [(1 + erf((edge - mean) / deviation / sqrt(2))) / 2 for edge in _LOG_EDGES]
    return np.concatenate([np.zeros(len(below) - 1), below[:1], np.diff(below)])
