"""Gathers runs of scored events into verdicts, whose alerts are built when someone reads them."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache, reduce
from math import exp, isnan
from operator import attrgetter

import numpy as np

from ...columns.arrays import Ints, Keys, State
from ...columns.keys import mixed
from ...columns.lazy import Lazy
from ...columns.texts import Texts
from ...events.batch import EventBatch
from ...events.roles import Role
from ...features.signals import FIRST_LINK, PARTNER, Signal, link_fields
from ...settings.events import EventSettings
from ..alerts import Alert, AmountComponent, Reason, Shared
from ..findings import Scored
from ..verdicts import Verdicts
from .causes import Cause, Causes
from .names import Names
from .sentences import NOTHING_ALONE

_MOST_REASONS = 5
_LEAST_SHARE = 0.1
"""Of the main reason's. Lesser ones are left out."""
_NO_KEYS = np.empty(0, np.uint64)
_VERDICT_COLUMNS = attrgetter("scores", "p_values", "flagged", "drifted")


class Explainer:
    def __init__(self, settings: EventSettings, signals: list[Signal]) -> None:
        self._settings, self._links = settings, link_fields(settings)
        self._features = [each.feature or each.name for each in signals]
        self._names = {field: Names() for field in settings.categorical}
        self._causes = Causes(settings, signals, self._names)

    def note_names(self, batch: EventBatch) -> None:
        for names, values in zip(self._names.values(), batch.categorical, strict=True):
            names.note(values)

    def verdicts(self, batch: EventBatch, runs: list[Scored]) -> Verdicts:
        parts = [_VERDICT_COLUMNS(run.findings) for run in runs]
        joined = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        score, p_value, flagged, drifted = joined
        columns = batch, score, p_value, flagged, drifted
        if not np.count_nonzero(flagged):
            return Verdicts(*columns, (), _NO_KEYS, _NO_KEYS, _NO_KEYS, (), ())
        rows = [run.findings.flagged.nonzero()[0] for run in runs]
        places = [(run, row) for run, each in zip(runs, rows, strict=True) for row in each.tolist()]
        main, ties, shared = map(np.concatenate, zip(*map(self._outline, runs, rows), strict=True))
        ids, p_values = _alert_ids(batch, flagged.nonzero()[0]), p_value[flagged]

        @cache
        def alert(at: int) -> Alert:
            return self._alert(*places[at], ids.item(at), p_values.item(at), ties.item(at))

        features = [self._features[column] for column in main.tolist()]
        reasons = Lazy(len(ids), lambda at: next(self._reasons(*places[at])))
        return Verdicts(*columns, Lazy(len(ids), alert), ids, ids, shared, features, reasons)

    def _outline(self, run: Scored, rows: Ints) -> tuple[Ints, Ints, Keys]:
        """Each alert's main signal, and the place and key of what ties its account to others.

        A tie counts if it is half as strong as the main signal. Its place is among the links and
        then the account itself, or -1.
        """
        surprises, batch = run.findings.surprises[rows], run.batch
        values = (*batch.links, batch.counterparty)[: len(self._links)]
        ties = np.zeros((len(rows), len(values) + 2))
        ties[:, : len(values)] = surprises[:, FIRST_LINK::2]
        if self._settings.counterparty and values:
            ties[:, -3] = np.maximum(ties[:, -3], surprises[:, PARTNER])
            ties[:, -2] = surprises[:, -1]  # The account is itself the hub.
        if len(run.findings.risks):
            risks = run.findings.risks[rows]
            ties[np.arange(len(rows)), risks["field"]] += risks["nats"] * (risks["field"] >= 0)
        ties[:, -1] = (surprises.max(axis=1) + 1) / 2
        places = ties.argmax(axis=1)
        keys = np.array(
            [*(each.keys[rows] for each in (*values, batch.player)), 0 * places], np.uint64
        )
        shared = keys[places, np.arange(len(rows))]
        return surprises.argmax(axis=1), np.where(shared, places, -1), shared

    def _shared(self, batch: EventBatch, row: int, tie: int) -> Shared | None:
        if tie < 0:
            return None
        values = *(*batch.links, batch.counterparty)[: len(self._links)], batch.player
        return Shared(field=self._links[min(tie, len(self._links) - 1)], value=values[tie][row])

    def _reasons(self, run: Scored, row: int) -> Iterator[Reason]:
        """The main one first. Each is put into words only when it is read."""
        causes = self._causes.of(run, row)[:_MOST_REASONS]
        main = [each for each in causes if each.nats > max(_LEAST_SHARE * causes[0].nats, 0)]
        main = main or [Cause("amount", 1.0, 0.0, lambda: (None, None, NOTHING_ALONE))]
        total = sum(each.nats for each in main)
        for feature, nats, signal, finding in main:
            actual, typical, text = finding()
            figures = {"actual": actual, "typical": typical, "signal": signal}
            yield Reason(feature=feature, share=nats / total, text=text, **figures)

    def _alert(self, run: Scored, row: int, key: int, p_value: float, tie: int) -> Alert:
        batch, settings, reasons = run.batch, self._settings, list(self._reasons(run, row))
        time, role = batch.time.item(row), Role(batch.role[row])
        return Alert(
            alert_id=f"{key:016x}",
            incident_id=f"{key:016x}",
            event_id=batch.event_id[row] or None,
            player_id=batch.player[row] or None,
            timestamp=None if isnan(time) else datetime.fromtimestamp(time, UTC),
            type=batch.type[row] or None,
            amount=_number(batch.amount.item(row)),
            currency=batch.currency[row] or None,
            score=run.findings.scores.item(row),
            p_value=p_value,
            summary=reasons[0].text,
            reasons=reasons,
            partition=batch.partition.item(row),
            offset=batch.offset.item(row),
            dollars=_number(batch.dollars.item(row)),
            role=role.name.lower() if role else None,
            item=batch.item[row] or None,
            quantity=_number(batch.quantity.item(row)),
            counterparty=batch.counterparty[row] or None,
            links=_present(settings.links, batch.links, row),
            carry=_present(settings.carry, batch.carry, row),
            expected=_expected(run, row),
            shared=self._shared(batch, row, tie),
        )

    def state(self) -> State:
        return {field: names.state() for field, names in self._names.items()}

    def restore(self, state: State) -> None:
        for field, names in self._names.items():
            names.restore(state[field])


def _number(value: float) -> float | None:
    return value if abs(value) < np.inf else None


def _present(fields: Sequence[str], columns: Sequence[Texts], row: int) -> dict[str, str]:
    return {field: text for field, each in zip(fields, columns, strict=True) if (text := each[row])}


def _expected(run: Scored, row: int) -> list[AmountComponent]:
    masses, means, deviations = run.findings.expected[row].tolist()
    units, total = run.events["units"].item(row), sum(masses)
    return [
        AmountComponent(
            weight=round(mass / total, 4),
            median=float(f"{exp(mean) * units:.4g}"),
            log_deviation=round(deviation, 3),
        )
        for mean, mass, deviation in sorted(zip(means, masses, deviations, strict=True))
        if mass > total / 10_000
    ]


def _alert_ids(events: EventBatch, places: Ints) -> Keys:
    """From what a retry repeats; with no event id, from the event's content and its place."""
    columns = events.time, events.amount, events.partition, events.offset
    content = reduce(mixed, (column[places].view(np.uint64) for column in columns))
    named = events.event_id.keys[places]
    texts = events.player, events.type, events.currency, events.item
    keys = [each.keys[places] for each in texts] + [events.role[places].view(np.uint64)]
    return reduce(mixed, keys, np.where(named, named, content))
