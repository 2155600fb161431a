"""Which series an event belongs to, and the price that is held against them."""

import numpy as np

from ...columns.arrays import Floats, Keys
from ...columns.compiled import compiled
from ...columns.keys import mix
from ...events.batch import EventBatch


def series_of(events: EventBatch) -> tuple[Keys, Floats]:
    """For each event the keys of its flow and its item, and its unsigned amount for one unit.

    An event with no item has its flow's key twice. All currencies that have a rate are one kind of
    money, measured in dollars, so that a pack is one item wherever it is sold.
    """
    texts = events.type.keys, events.currency.keys, events.item.keys
    return _series_of(*texts, events.amount, events.dollars, events.quantity)


@compiled
def _series_of(
    types: Keys, currencies: Keys, items: Keys, amounts: Floats, dollars: Floats, quantities: Floats
) -> tuple[Keys, Floats]:
    keys, prices = np.empty((len(types), 2), np.uint64), np.empty(len(types))
    for i in range(len(types)):
        has_rate = not np.isnan(dollars[i])
        money = np.uint64(0) if has_rate else currencies[i]
        keys[i, 0] = flow = mix(mix(types[i], money), np.uint64(1 + (amounts[i] < 0)))
        keys[i, 1] = mix(flow, items[i]) if items[i] else flow
        units = quantities[i] if quantities[i] > 0 else 1
        prices[i] = abs(dollars[i] if has_rate else amounts[i]) / units
    return keys, prices
