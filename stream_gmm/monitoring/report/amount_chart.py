"""A histogram of the amounts that were seen, with the model's mixture drawn over it."""

import math
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from ...columns.arrays import Floats, Ints
from ...detection.status import DOLLAR_EDGES, Component
from ...events.currencies import Unit
from .drawing import Ticks, bars, draw, round_ticks
from .wording import brief, percent

_ZERO = len(DOLLAR_EDGES) // 2
"""The bin around zero. Bins count from the one below the first edge."""
_BINS_A_DECADE = 10
_TAIL = 0.0005
"""The share of amounts, at either end, that may be left out to keep the others legible."""
_MARGIN = 3


class AmountChart:
    """A logarithmic axis. With negative amounts it is mirrored, around one bar for zero."""

    def __init__(self, counts: Ints) -> None:
        self._shares = counts / counts.sum()
        steps = np.arange(len(counts)) - _ZERO
        low, high = self._range(steps)
        # The magnitudes that nobody pays, between zero and the cheapest price, take no room.
        cheapest = self._range(np.where(steps, np.abs(steps), _ZERO))[0]
        wanted = (np.abs(steps) >= cheapest - _MARGIN) | (steps == 0)
        self._bins = np.flatnonzero(wanted & (low - _MARGIN <= steps) & (steps <= high + _MARGIN))
        self.left_out = int(counts.sum() - counts[self._bins].sum())

    def _range(self, steps: Ints) -> Floats:
        return np.quantile(steps, [_TAIL, 1 - _TAIL], weights=self._shares, method="inverted_cdf")

    def draw(self, components: Sequence[Component], unit: Unit) -> Markup:
        starts, seen = np.arange(len(self._bins), dtype=np.float64), self._shares[self._bins]
        parts = [
            each.weight * np.pad(each.dollar_shares, 1)[self._bins]
            for each in components
            if each.dollar_shares is not None
        ]
        whole = sum(parts, np.zeros(len(starts)))
        traces = [
            bars("events", starts, 1, seen),
            *(("component", starts + 0.5, part) for part in parts),
            ("model", starts + 0.5, whole),
        ]
        return draw(traces, self._ticks(unit), round_ticks(0, max(*seen, *whole), percent))

    def _ticks(self, unit: Unit) -> Ticks:
        """Label powers of ten in the user's currency, and three times those where there is room."""
        places = {number: place for place, number in enumerate(self._bins.tolist())}
        ticks = {places[_ZERO] + 0.5: "0"} if _ZERO in places else {}
        for factor in (1, -1, 3, -3):
            for amount in factor * 10.0 ** np.arange(-9, 16):
                number = int(DOLLAR_EDGES.searchsorted(amount * unit.dollars, "right"))
                if number in places and number not in (0, _ZERO, len(DOLLAR_EDGES)):
                    within = math.log10(amount * unit.dollars / DOLLAR_EDGES[number - 1])
                    at = places[number] + abs(within) * _BINS_A_DECADE
                    if all(abs(at - other) > len(places) / 10 for other in ticks):
                        ticks[at] = brief(amount)
        return dict(sorted(ticks.items()))
