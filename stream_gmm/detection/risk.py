"""The risk of the accounts, cards, devices and partners that confirmed abuse has touched."""

import numpy as np

from ..columns.arrays import Floats, Keys, Rows, State
from ..columns.index import NOWHERE
from ..columns.keys import mixed
from ..columns.texts import Texts
from ..events.batch import EventBatch
from ..features.parameters import ACCOUNT_RISK, RISK, RISK_MEMORY
from ..features.signals import link_fields
from ..features.table import KeyedTable, record
from ..settings.events import EventSettings
from .feedback import MAX_VERDICTS, Feedback

_MARK = record(level=np.float64, time=np.float64, labels=np.float64)
GREATEST = record(nats=np.float64, labels=np.float32, field=np.int16)
"""An event's greatest risk. Field -1 is the account, and the others are those of the links."""


class Risks:
    def __init__(self, settings: EventSettings) -> None:
        self._fields, self._counterparty = link_fields(settings), settings.counterparty
        self._marks = KeyedTable(_MARK, 8 * MAX_VERDICTS)

    def add(self, verdict: Feedback) -> tuple[float, float]:
        """Give the blame that went to the account, and to each of its values.

        An account that is already marked explains the abuse, and spares the shop that it paid at.
        A marked terminal spares its customers likewise.
        """
        marks, rows = self._marks.look_up(self._keys(verdict))
        levels = marks["level"][rows] * _fading(marks["time"][rows], verdict.time.timestamp())
        account, value = float(levels[0]), float(levels[1:].max(initial=0))
        blame = 1 / (1 + 2 * value / (1 + account)), 1 / (1 + 2 * account / (1 + value))
        self._change(verdict, blame, 1)
        return blame

    def withdraw(self, verdict: Feedback, blame: tuple[float, float]) -> None:
        self._change(verdict, blame, -1)

    def _change(self, verdict: Feedback, blame: tuple[float, float], sign: int) -> None:
        records, rows = self._marks.look_up(self._keys(verdict))
        marks, time = records[rows], verdict.time.timestamp()
        added = sign * np.where(np.arange(len(rows)), blame[1], blame[0])
        levels = marks["level"] * _fading(marks["time"], time) + added * _fading(
            time, marks["time"]
        )
        marks["labels"] = np.maximum(marks["labels"] + sign, 0)
        marks["level"] = np.maximum(levels, 0) * (marks["labels"] > 0)
        marks["time"] = np.maximum(marks["time"], time)
        records[rows] = marks

    def _keys(self, verdict: Feedback) -> Keys:
        """The account's, and then those of the values that the event had."""
        values = verdict.links | {self._counterparty or "": verdict.counterparty or ""}
        named = [(field, Texts.of([values.get(field, "")])) for field in self._fields]
        keys = [self._value_keys(field, texts) for field, texts in named if texts.buffer]
        return np.concatenate([Texts.of([verdict.player_id or ""]).keys, *keys])

    def _value_keys(self, field: str, values: Texts) -> Keys:
        """A partner is an account. Any other value is known together with its field."""
        if field == self._counterparty:
            return values.keys
        return mixed(np.full(len(values), Texts.of([field]).keys[0]), values.keys)

    def of(self, batch: EventBatch, events: Rows, degrees: Rows) -> Rows:
        """Each event's `GREATEST` risk, or none at all."""
        risks = np.zeros(len(batch) if len(self._marks) else 0, GREATEST)
        columns = batch.player, *(*batch.links, batch.counterparty)[: len(self._fields)]
        for place, texts in enumerate(columns if len(risks) else (), -1):
            keys = texts.keys if place < 0 else self._value_keys(self._fields[place], texts)
            rows = self._marks.find(keys)
            at = np.flatnonzero(rows != NOWHERE)
            marks, times = self._marks.records[rows[at]], events["time"][at]
            if place < 0:
                square = (marks["level"] * _fading(marks["time"], times)) ** 2
                nats = ACCOUNT_RISK * square / (square + 0.5)
            else:
                accounts = degrees["accounts"][at, place]
                narrowness = 1 + 8 / np.maximum(accounts, 4)
                square = (marks["level"] * _fading(marks["time"], times, narrowness)) ** 2
                nats = RISK * narrowness * square / (square + accounts / 50)
            greater = nats > np.maximum(risks["nats"][at], 0.1)
            at = at[greater]
            risks["nats"][at], risks["field"][at] = nats[greater], place
            risks["labels"][at] = marks["labels"][greater]
        return risks

    def forget(self, players: Keys) -> None:
        self._marks.keep(~np.isin(self._marks.keys, players))

    def state(self) -> State:
        return self._marks.state()

    def restore(self, state: State) -> None:
        self._marks.absorb(state)


def _fading(then: Floats | float, now: Floats | float, slowness: Floats | float = 1.3) -> Floats:
    return np.asarray(np.exp(np.minimum(then - now, 0) / (RISK_MEMORY * slowness)))
