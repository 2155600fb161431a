"""Keeps the few incidents that a page lists."""

from dataclasses import dataclass
from heapq import nlargest
from itertools import islice

import numpy as np

from ...detection.alerts import Alert
from ...detection.verdicts import Verdicts

_LISTED = 8
_REMEMBERED = 10_000
"""An incident's count starts again if this many others come between two of its alerts."""


@dataclass(frozen=True)
class Incident:
    alert: Alert
    """Its most unlikely event."""
    alerts: int
    dollars: float
    """Of its flagged events, whichever way the money went."""


class Incidents:
    """The worst by their highest score, or else the latest.

    Explaining an event costs far more than scoring it, so only those listed are explained.
    """

    def __init__(self, latest: bool) -> None:
        self._latest = latest
        self._totals: dict[int, tuple[int, float]] = {}
        self._listed: dict[int, Incident] = {}
        self.dollars = 0.0

    @property
    def listed(self) -> tuple[Incident, ...]:
        return tuple(self._listed.values())

    def add(self, verdicts: Verdicts) -> None:
        if not len(verdicts.alerts):
            return
        scores = verdicts.score[verdicts.flagged].tolist()
        amounts = np.nan_to_num(np.abs(verdicts.events.dollars[verdicts.flagged])).tolist()
        self.dollars += sum(amounts)
        peaks = {key: each.alert.score for key, each in self._listed.items()}
        places: dict[int, int] = {}
        for place, key in enumerate(verdicts.incidents.tolist()):
            alerts, dollars = self._totals.pop(key, (0, 0.0))
            self._totals[key] = alerts + 1, dollars + amounts[place]
            if key not in peaks or scores[place] > peaks[key]:
                peaks[key], places[key] = scores[place], place
        if self._latest:
            chosen = list(islice(reversed(self._totals), _LISTED))
        else:
            chosen = nlargest(_LISTED, peaks, peaks.__getitem__)
        self._listed = {
            key: Incident(
                verdicts.alerts[places[key]] if key in places else self._listed[key].alert,
                *self._totals[key],
            )
            for key in chosen
        }
        if len(self._totals) > 2 * _REMEMBERED:
            for key in list(self._totals)[:-_REMEMBERED] - self._listed.keys():
                del self._totals[key]
