"""Counts all incidents, and keeps the few that a page lists."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from ...detection.alerts import Alert
from ...detection.verdicts import Verdicts
from ...incidents.case import hexadecimal
from ...incidents.combining import combine
from ...incidents.incident import Incident, urgency

_WORST, _COLLECTIVE, _LATEST = 10, 5, 5
_CANDIDATES = 100
"""More are kept than are listed, since a ring may later absorb many of them."""
_MOST_REMEMBERED = 50_000
"""Bounds the ids of open incidents. One whose partition moves away is never seen to close."""


class Listed(NamedTuple):
    incident: Incident
    alert: Alert | None
    """The most unlikely of its alerts since it became a candidate for the list."""
    parts: tuple[Incident, ...]
    """The latest message of each part, of which `incident` is the sum."""


class Listing(NamedTuple):
    total: int
    worst: tuple[Listed, ...]
    collective: tuple[Listed, ...]
    """The next worst of rings and of the economy, which often move only a game's own money."""
    latest: tuple[Listed, ...]
    """On a live page, the most recently changed incidents that are in neither list."""


class Incidents:
    """Building an alert costs far more than scoring, so only those of kept incidents are built."""

    def __init__(self, *, with_latest: bool) -> None:
        self._latest = _LATEST if with_latest else 0
        self._total = 0
        self._counted: dict[str, None] = {}
        self._kept: dict[str, Listed] = {}
        """In the order of their last changes."""

    def add(self, changes: Sequence[Incident], batches: Sequence[Verdicts]) -> None:
        for incident in changes:
            self._count(incident)
            self._keep(incident)
        if changes and len(self._kept) > _CANDIDATES:
            worst, collective = self._worst(_CANDIDATES, _CANDIDATES)
            for name in self._kept.keys() - {*worst, *collective, *self._most_recent()}:
                del self._kept[name]
        for verdicts in batches:
            if len(verdicts.alerts):
                self._explain(verdicts)

    def listing(self) -> Listing:
        worst, collective = self._worst(_WORST, _COLLECTIVE)
        latest = [name for name in self._most_recent() if name not in worst + collective]
        lists = (tuple(self._kept[n] for n in names) for names in (worst, collective, latest))
        return Listing(self._total, *lists)

    def _count(self, incident: Incident) -> None:
        self._total += (incident.incident_id not in self._counted) - bool(incident.merged_into)
        self._counted.pop(incident.incident_id, None)
        # A ring that has closed may come back under the same id.
        if incident.open or not (incident.kind == "player" or incident.merged_into):
            self._counted[incident.incident_id] = None
        if len(self._counted) > _MOST_REMEMBERED:
            del self._counted[next(iter(self._counted))]

    def _keep(self, part: Incident) -> None:
        before = self._kept.pop(part.incident_id, None) or Listed(part, None, ())
        parts = (*(each for each in before.parts if each.part != part.part), part)
        if not (whole := combine(parts)).merged_into:
            self._kept[part.incident_id] = Listed(whole, before.alert, parts)

    def _most_recent(self) -> list[str]:
        return list(islice(reversed(self._kept), self._latest))

    def _worst(self, of_any_kind: int, collective: int) -> tuple[list[str], list[str]]:
        """The ids of the most urgent incidents, and of the next rings and economy ones."""
        incidents = (each.incident for each in self._kept.values())
        ranked = sorted(incidents, key=urgency, reverse=True)
        first = [each.incident_id for each in ranked[:of_any_kind]]
        others = [each.incident_id for each in ranked[of_any_kind:] if each.kind != "player"]
        return first, others[:collective]

    def _explain(self, verdicts: Verdicts) -> None:
        """Give each kept incident this batch's most unlikely alert, if it beats the one it has."""
        scores = verdicts.score[verdicts.flagged]
        order = scores.argsort()
        peaks = dict(zip(verdicts.incidents[order].tolist(), order.tolist(), strict=True))
        for key, place in peaks.items():
            listed = self._kept.get(name := hexadecimal(key))
            if listed and (not listed.alert or scores[place] > listed.alert.score):
                self._kept[name] = listed._replace(alert=verdicts.alerts[place])
