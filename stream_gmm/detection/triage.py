"""Decides what is flagged, and how much each event may teach, by who else is doing the same.

An account that is extreme again and again teaches less each time, so its abuse never becomes
normal. When many players are unlikely at once, the economy has changed: alerts make allowance for
that at once, while the model takes some thousands of events to catch up.
"""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Bools, Floats, Ints, Rows
from ..columns.compiled import AHEAD, compiled, prefetch
from ..events.durations import HOUR
from ..features.players import PlayerTable
from ..settings import Settings
from .columns import Columns

EXTREME = -log(0.001)
"""The surprise that earns a strike. What is learned does not depend on `alert_rate`."""

_UNUSUAL = 0.05
"""The p-value, under the coarse mixture, below which an event is unusual."""
_REMOTE = 14.0
"""An unusual event this many nats past the median earns a strike too, whatever its p-value."""
_FINE_HANDICAP = -log(0.1)
"""The fine mixture raises about this share of a clean stream's alerts."""

_CROWD = 1000
"""How many recent events make up the crowd."""
_MOST_UNUSUAL = 0.07
"""The share of the crowd that may be unusual to the coarse mixture by chance."""
_UNHEARD_OF, _MOST_UNHEARD_OF = -log(0.0003), 0.01
"""A surprise to the fine mixture, and the share of the crowd at which it is a new fashion."""

_INCIDENT_GAP = 3 * HOUR
_RECORD = np.dtype([("time", np.float64), ("strikes", np.float32), ("incident", np.uint32)])


class Decisions(NamedTuple):
    surprise: Floats
    weights: Floats
    flagged: Bools
    by_fine: Bools
    """For a flagged event, whether the coarse mixture alone would have passed it."""
    drifted: Bools
    """Whether drift was above a half."""
    incident: NDArray[np.uint32]
    """For a flagged event, the second at which its incident opened; 0 if it stands alone."""


class Triage:
    def __init__(self, settings: Settings, table: PlayerTable) -> None:
        self._table, self._has_players = table, bool(settings.events.player)
        table.add_column("strikes", _RECORD)
        self._level = -log(settings.detection.alert_rate)
        self.crowd = np.array([_UNUSUAL, 0.0])
        """The shares of recent events that were unusual, and unheard of."""

    def decide(self, events: Columns, past_median: Floats, surprises: Floats) -> Decisions:
        """`surprises` is (2, events), for the coarse and the fine mixture."""
        size = len(events.rows)
        (surprise, weights), (flagged, by_fine, drifted) = (
            np.empty((2, size)),
            np.empty((3, size), np.bool_),
        )
        found = Decisions(surprise, weights, flagged, by_fine, drifted, np.zeros(size, np.uint32))
        inputs = events.rows, events.time, events.may_alert, events.may_teach, past_median
        players = self._table["strikes"]
        _decide(players, self._has_players, inputs, surprises, self._level, self.crowd, found)
        return found

    @property
    def flagging_surprise(self) -> float:
        """Under the coarse mixture."""
        return self._level / _discount(self.crowd[0])

    @property
    def drift(self) -> float:
        """From 0 to 1."""
        excess = _excess(self.crowd[0], self.crowd[1])
        return excess**2 / (excess**2 + 1)


def first_weights(rows: Ints) -> Floats:
    """For the warm-up, which has no strikes to go by: much busier players than most count little.

    >>> first_weights(np.array([0, 1] + [2] * 10)).tolist()[:3]
    [1.0, 1.0, 0.125]
    """
    _, player, counts = np.unique(rows, return_inverse=True, return_counts=True)
    weights: Floats = np.minimum(max(5, 3 * np.median(counts)) / counts, 1) ** 3
    return weights[player]


@compiled
def _discount(unusual: float) -> float:
    """What to multiply surprises by, so that no more of the crowd is unusual than by chance."""
    return log(min(unusual, 0.7)) / log(_MOST_UNUSUAL) if unusual > _MOST_UNUSUAL else 1.0


@compiled
def _excess(unusual: float, unheard_of: float) -> float:
    """1 when twice as many are unusual as should be, or one in twenty is unheard of."""
    return max(unusual - _UNUSUAL, unheard_of) / _UNUSUAL


@compiled
def _decide(
    players: Rows,
    has_players: bool,
    inputs: tuple[Ints, Floats, Bools, Bools, Floats],
    surprises: Floats,
    level: float,
    crowd: Floats,
    decisions: Decisions,
) -> None:
    rows, times, may_alert, may_teach, past_median = inputs
    surprise, weights, flagged, by_fine, drifted, incident = decisions
    unusual, unheard_of = crowd[0], crowd[1]
    for i in range(len(rows)):
        coarse, fine = surprises[0, i] * _discount(unusual), surprises[1, i] - _FINE_HANDICAP
        is_unusual, is_unheard_of = surprises[0, i] > -log(_UNUSUAL), surprises[1, i] > _UNHEARD_OF
        heeds_fine = is_unheard_of and unheard_of < _MOST_UNHEARD_OF
        surprise[i] = max(coarse, fine) if heeds_fine else coarse
        flagged[i], by_fine[i] = may_alert[i] and surprise[i] > level, coarse <= level
        weights[i], drifted[i] = may_teach[i], _excess(unusual, unheard_of) > 1
        if has_players:
            prefetch(players, rows[min(i + AHEAD, len(rows) - 1)])
            player = players[rows[i]]
            if surprise[i] > EXTREME or (is_unusual and past_median[i] > _REMOTE):
                player.strikes += 1
                weights[i] /= player.strikes**3
            else:
                player.strikes *= 0.9
            if flagged[i] and times[i] == times[i]:
                if abs(times[i] - player.time) > _INCIDENT_GAP or not player.incident:
                    player.incident = 1 + times[i] % 0xFFFF_FFFF
                player.time, incident[i] = times[i], player.incident
        unusual += weights[i] / _CROWD * (is_unusual - unusual)
        unheard_of += weights[i] / _CROWD * (is_unheard_of - unheard_of)
    crowd[0], crowd[1] = unusual, unheard_of
