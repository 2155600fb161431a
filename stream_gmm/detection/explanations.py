"""Turns flagged events into alerts with reasons, when someone reads them."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from itertools import accumulate
from math import exp, isnan
from typing import overload

import numpy as np

from ..columns.arrays import Ints, Keys
from ..events.batch import EventBatch
from ..settings.events import EventSettings
from . import wording
from .alerts import Alert, Reason
from .evidence import PATTERNS, Evidence, Scored, gather_evidence
from .names import Names, name_in
from .triage import Decisions

_MOST_REASONS = 5
_LEAST_SHARE = 0.05
"""Of the main reason's. Lesser ones are left out."""


class Explanations(Sequence[Alert]):
    def __init__(
        self,
        events: EventBatch,
        runs: list[Scored],
        decisions: Decisions,
        settings: EventSettings,
        names: Names,
    ) -> None:
        self._events, self._runs, self._names = events, runs, names
        self._has_players, self._n_numeric = bool(settings.player), len(settings.numeric)
        self._causes = ("amount", *settings.numeric, "type", *settings.categorical, *PATTERNS)
        self._evidence: dict[int, Evidence] = {}
        self._places = np.flatnonzero(decisions.flagged)
        self.ids = self.incidents = np.empty(0, np.uint64)
        if len(self._places):
            self.ids, opened = _alert_ids(events, self._places), decisions.incident[self._places]
            shared = _mixed(events.player.keys[self._places], opened.astype(np.uint64))
            self.incidents = np.where(opened, shared, self.ids)

    def _evidence_for(self, index: int) -> tuple[Evidence, int]:
        """That of the alert's run of events, and its place in it."""
        run = bisect(self._firsts, index) - 1
        if run not in self._evidence:
            self._evidence[run] = gather_evidence(self._runs[run])
        return self._evidence[run], index - self._firsts[run]

    @cached_property
    def _firsts(self) -> list[int]:
        return [0, *accumulate(int(run.decisions.flagged.sum()) for run in self._runs)]

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Alert]:
        return map(self._alert, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Alert: ...
    @overload
    def __getitem__(self, index: slice) -> list[Alert]: ...
    def __getitem__(self, index: int | slice) -> Alert | list[Alert]:
        chosen = range(len(self))[index]
        return self._alert(chosen) if isinstance(chosen, int) else list(map(self._alert, chosen))

    def _alert(self, index: int) -> Alert:
        events, row = self._events, self._places.item(index)
        evidence, at = self._evidence_for(index)
        time, amount = events.time.item(row), events.amount.item(row)
        rate = abs(amount / events.dollars.item(row)) if abs(events.dollars[row]) > 0 else 1.0
        story = wording.Story(
            type=events.type[row],
            amount=amount,
            currency=events.currency[row],
            unit=exp(evidence.size.item(at)) * rate,
            facts=wording.Facts(*evidence.facts.item(at)),
            personal=self._has_players and not evidence.by_fine.item(at),
        )
        reasons = []
        for cause, share in _shares(evidence.parts[:, at].tolist(), 1 + self._n_numeric):
            actual, typical, text = self._finding(cause, evidence, at, row, story, rate)
            feature = self._causes[cause]
            reasons.append(
                Reason(feature=feature, share=share, actual=actual, typical=typical, text=text)
            )
        return Alert(
            alert_id=f"{self.ids.item(index):016x}",
            incident_id=f"{self.incidents.item(index):016x}",
            event_id=events.event_id[row] or None,
            player_id=events.player[row] or None,
            timestamp=None if isnan(time) else datetime.fromtimestamp(time, UTC),
            type=story.type or None,
            amount=None if isnan(amount) else amount,
            currency=story.currency or None,
            score=evidence.score.item(at),
            p_value=float(np.exp(-evidence.surprise[at])),
            summary=reasons[0].text,
            reasons=reasons,
            partition=events.partition.item(row),
            offset=events.offset.item(row),
        )

    def _finding(
        self, cause: int, evidence: Evidence, at: int, row: int, story: wording.Story, rate: float
    ) -> wording.Finding:
        name, field = self._causes[cause], cause - 1 - self._n_numeric
        if cause == 0:
            return story.of_amount(exp(evidence.expected_size.item(at)) * rate)
        if field < 0:
            actual = self._events.numeric.item(row, cause - 1)
            return wording.of_number(name, actual, evidence.expected_numeric.item(cause - 1, at))
        if field < len(evidence.labels):
            value = name_in(self._events, row, field, evidence.labels.item(field, at))
            if story.personal and field:
                typical = evidence.usual.item(field - 1, at)
                return wording.of_category(name, value, self._names.of(field, typical), True)
            typical = evidence.expected_labels.item(field, at)
            return wording.of_category(name, value, self._names.of(field, typical), False)
        finding: wording.Finding = getattr(story, f"of_{name}")()
        return finding


def _shares(parts: list[float], fallback: int) -> list[tuple[int, float]]:
    """The main causes, largest first.

    >>> _shares([1.0, 0.01, 3.0], fallback=0)
    [(2, 0.75), (0, 0.25)]
    """
    least = max(parts) * _LEAST_SHARE
    causes = [cause for cause, part in enumerate(parts) if part > least]
    causes = sorted(causes, key=parts.__getitem__, reverse=True)[:_MOST_REASONS]
    total = sum(parts[cause] for cause in causes)
    return [(cause, parts[cause] / total) for cause in causes] or [(fallback, 1.0)]


def _alert_ids(events: EventBatch, places: Ints) -> Keys:
    """From the player and the event's id; with no id, from its content and its place."""
    player, named = events.player.keys[places], events.event_id.keys[places]
    columns = events.time, events.amount, events.partition, events.offset
    content = _mixed(*(column[places].view(np.uint64) for column in columns))
    return _mixed(player, np.where(named, named, content))


def _mixed(*columns: Keys) -> Keys:
    keys = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        keys = (keys ^ column) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(32)
    return keys
