"""Keeps each player's past in the player table, and describes events by it."""

from dataclasses import dataclass

import numpy as np

from ..columns.arrays import Floats, Ints, Keys, Rows
from ..features.players import PlayerTable
from ..settings.events import EventSettings
from .columns import Columnar, Columns, Features
from .signals import SIGNALS, Norms
from .tracking import FACTS, RECORD, Inputs, Results, track

_FARTHEST_SIZE = 15.0
"""An amount counts as at most e**15, some three million, times the usual one, or that much less."""


@dataclass(frozen=True, eq=False)
class Past(Columnar):
    """What is known of each event's player, beyond what the model is shown."""

    facts: Rows
    usual: Keys
    """(categorical fields, events): the label in the player's last session, or 0."""
    size: Floats
    """Of the usual event, to which the facts are relative."""


class PlayerHistory:
    def __init__(self, settings: EventSettings, table: PlayerTable) -> None:
        self._table, self._has_players = table, bool(settings.player)
        table.add_column("history", RECORD)
        # NumPy makes an opaque type of a shape with no fields.
        fields = max(len(settings.categorical), 1)
        table.add_column("familiar", np.dtype((np.uint32, (fields, 3))))

    def observe(self, events: Columns, norms: Norms, type_codes: Ints) -> tuple[Features, Past]:
        size, shape = len(events.rows), events.labels[1:].shape
        sizes = (events.size - norms.size).clip(-_FARTHEST_SIZE, _FARTHEST_SIZE)
        found = Results(
            signals=np.empty((len(SIGNALS) * self._has_players, size)),
            changed=np.full(shape, -1, np.int8),
            facts=np.zeros(size, FACTS),
            usual=np.zeros(shape, np.uint64),
        )
        if self._has_players:
            inputs = Inputs(
                events.rows,
                events.time,
                sizes,
                norms.premiums.take(type_codes),
                events.outgoing,
                events.labels,
                events.may_teach,
            )
            track(self._table["history"], self._table["familiar"], inputs, norms, found)
        return (
            Features(
                sizes + norms.size, events.numeric, events.labels, found.signals, found.changed
            ),
            Past(found.facts, found.usual, np.full(size, norms.size)),
        )

    def observe_warmup(self, events: Columns) -> tuple[Features, Past]:
        """By a lenient guess at the norms, since there is no model yet."""
        sizes = events.size[~np.isnan(events.size)]
        middle = sizes.clip(*np.quantile(sizes, [0.1, 0.9])) if len(sizes) else np.zeros(1)
        norms = Norms(
            size=float(middle.mean()),
            premiums=np.zeros(1),
            means=np.zeros(len(SIGNALS)),
            precisions=np.array([s.wildness / (s.min_variance + 0.1) for s in SIGNALS.values()]),
            wild=40.0,
            loyalty=np.ones(len(events.labels) - 1),
        )
        return self.observe(events, norms, np.zeros_like(events.rows))
