"""Shares out a flagged event's score among its signals and the user's fields."""

from collections.abc import Callable, Iterator
from functools import partial
from math import exp
from typing import NamedTuple

import numpy as np

from ...events.roles import Role
from ...features.signals import FIELDS, FIRST_LINK, UNFAMILIAR, Signal, link_fields
from ...settings.events import EventSettings
from ..findings import Scored
from . import sentences
from .names import Names
from .sentences import Finding, Story


class Cause(NamedTuple):
    feature: str
    nats: float
    signal: float
    finding: Callable[[], Finding]


class Causes:
    def __init__(
        self, settings: EventSettings, signals: list[Signal], names: dict[str, Names]
    ) -> None:
        self._settings, self._signals, self._names = settings, signals, names
        self._links = link_fields(settings)

    def of(self, run: Scored, row: int) -> list[Cause]:
        """One for each feature, largest first."""
        causes: dict[str, Cause] = {}
        for cause in sorted(self._all(run, row), key=lambda each: -each.nats):
            main = causes.setdefault(cause.feature, cause)
            if cause.signal > main.signal:
                causes[cause.feature] = main._replace(signal=cause.signal)
        return list(causes.values())

    def _all(self, run: Scored, row: int) -> Iterator[Cause]:
        findings, batch = run.findings, run.batch
        story = Story(
            batch.type[row],
            Role(batch.role[row]),
            batch.amount.item(row),
            batch.currency[row],
            batch.item[row],
            batch.counterparty[row],
            batch.quantity.item(row),
            float(run.events["units"][row]),
            findings.facts[row],
        )
        surprises, signals = findings.surprises[row].tolist(), findings.signals[row].tolist()
        # The first nat of a surprise is what any event has.
        least = min(1, max(surprises) / 2)
        for column, (surprise, signal) in enumerate(zip(surprises, signals, strict=True)):
            if (nats := surprise - least) <= 0:
                continue
            if column == UNFAMILIAR:
                yield from self._new_values(run, row, nats / signal)
            elif column == FIELDS:
                yield from self._fields(run, row, nats, signal)
            elif column >= FIRST_LINK:
                yield self._link(run, row, column, nats, signal)
            else:
                finding = partial(sentences.OF_SIGNAL[column], story)
                yield Cause(self._signals[column].feature, nats, signal, finding)
        if story.facts["suspicion"] > 0:
            nats = min(float(story.facts["suspicion"]), max(surprises) / 2 - 1e-3)
            yield Cause("earlier_events", nats, 0.0, lambda: sentences.EARLIER_EVENTS)
        if len(run.findings.risks) and run.findings.risks["nats"][row]:
            nats, labels, place = run.findings.risks.item(row)
            field, value = ("", "") if place < 0 else self._value(run, row, place)
            finding = partial(sentences.of_risk, field, value, labels)
            yield Cause("feedback", nats, 0.0, finding)

    def _value(self, run: Scored, row: int, place: int) -> tuple[str, str]:
        return self._links[place], (*run.batch.links, run.batch.counterparty)[place][row]

    def _link(self, run: Scored, row: int, column: int, nats: float, signal: float) -> Cause:
        place, of_account = divmod(column - FIRST_LINK, 2)
        field, value = self._value(run, row, place)
        degrees, is_partner = run.degrees[row, place], place == len(self._settings.links)
        feature = self._signals[column].feature
        if of_account:
            finding = partial(sentences.of_values, field, degrees, is_partner)
        else:
            finding = partial(sentences.of_accounts, field, value, degrees, is_partner)
        return Cause(feature, nats, signal, finding)

    def _new_values(self, run: Scored, row: int, scale: float) -> Iterator[Cause]:
        fields = (*self._settings.categorical, *self._settings.links)
        columns = (*run.batch.categorical, *run.batch.links)
        for field, values, (surprise, usual) in zip(
            fields, columns, run.novelty[row].tolist(), strict=True
        ):
            if surprise:
                before = self._names[field].of(usual) if field in self._names else None
                finding = partial(sentences.of_new_value, field, values[row], before)
                yield Cause(field, scale * surprise, 0.0, finding)

    def _fields(self, run: Scored, row: int, nats: float, signal: float) -> Iterator[Cause]:
        """Half the squared Mahalanobis distance from the nearest component has a term for each."""
        further, settings, one = run.further, self._settings, np.s_[:, row : row + 1]
        assert further and further.model
        model = further.model
        numbers, offsets, labels = further.numbers[one], further.offsets[one], further.labels[one]
        rows = model.observations(numbers, offsets, labels)[1]
        nearest = model.fine.score(rows).responsibilities.argmax()
        mean, chances = model.fine.means[nearest], model.fine.categories[nearest]
        distance = np.nan_to_num(rows.numbers[:, 0] - mean)
        terms = distance * np.linalg.solve(model.fine.covariances[nearest], distance) / 2
        # A number between two modes is set beside the nearer, and any other beside the middle.
        middle, reach = model.coarse.means[0], model.fine.covariances[nearest].diagonal() ** 0.5
        mean = np.where(np.abs(mean - middle) > 2 * reach, mean, middle)
        expected = model.scaler.restore(mean[:, None] + offsets)[:, 0].tolist()
        found: list[tuple[str, float, Callable[[], Finding]]] = [
            (field, term, partial(sentences.of_number, field, actual, typical))
            for field, term, actual, typical in zip(
                settings.numeric, terms, numbers[:, 0].tolist(), expected, strict=False
            )
        ]
        if settings.amount and not settings.player:
            usual = exp(min(expected[-1], 99)) * run.events["units"][row]
            amount = partial(sentences.of_number, "amount", abs(run.batch.amount.item(row)), usual)
            found.append(("amount", terms[-1], amount))
        for place, code in enumerate(rows.codes[:, 0].tolist()):
            if code >= 0:
                field, value = settings.categorical[place], run.batch.categorical[place][row]
                # The first code stands for all rare values, and has no name.
                key = model.vocabulary.keys[place, 1 + chances[place, 1:].argmax()]
                rare = partial(sentences.of_category, field, value, self._names[field].of(key))
                found.append((field, np.log(chances[place].max() / chances[place, code]), rare))
        total = sum(term for _, term, _ in found if term > 0)
        for field, term, finding in found:
            if term > 0:
                yield Cause(field, float(nats * term / total), signal, finding)
