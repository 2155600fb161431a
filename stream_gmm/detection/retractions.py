"""Keeps account of which abusive events have been taken out of their players' spend."""

import numpy as np

from ..columns.arrays import Keys, State
from ..columns.keys import all_owned, belong_to
from ..columns.texts import Texts
from ..events.batch import EventBatch
from ..features.table import KeyedTable, record
from .feedback import MAX_VERDICTS, Feedback, texts_of


class Retractions:
    """Its rows move with their players, so that a verdict heard twice is acted on once."""

    def __init__(self) -> None:
        self._table = KeyedTable(record(retracted=np.bool_), 2 * MAX_VERDICTS)

    def change(self, verdict: Feedback) -> bool:
        """Note the verdict, and say whether its event must now be taken out or put back."""
        player, name = Texts.of(verdict.identity).keys[:, None]
        records, [row] = self._table.look_up(all_owned(player, name))
        was, records["retracted"][row] = records["retracted"][row], verdict.verdict == "abuse"
        return bool(was != records["retracted"][row])

    def forget(self, players: Keys) -> None:
        self._table.keep(~belong_to(self._table.keys, players))

    def state(self) -> State:
        return self._table.state()

    def absorb(self, state: State, players: Keys) -> None:
        self._table.absorb(state, belong_to(state["keys"], players))


def events_of(verdicts: list[Feedback]) -> EventBatch:
    """The events that these verdicts describe, as far as spend needs them."""
    size = len(verdicts)
    zeros, unknown, absent = np.zeros(size, np.int64), np.full(size, np.nan), Texts.absent(size)
    return EventBatch(
        row=zeros,
        partition=zeros,
        offset=zeros,
        event_id=absent,
        player=texts_of(verdicts, "player_id"),
        time=np.array([(each.timestamp or each.time).timestamp() for each in verdicts]),
        type=texts_of(verdicts, "type"),
        currency=texts_of(verdicts, "currency"),
        amount=np.array([each.amount for each in verdicts], np.float64),
        dollars=unknown,
        numeric=np.empty((size, 0)),
        categorical=(),
        item=absent,
        quantity=unknown,
        counterparty=absent,
        links=(),
        carry=(),
        record_time=unknown,
        role=zeros,
    )
