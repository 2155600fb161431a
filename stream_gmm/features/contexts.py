"""The flows, items, habits and players whose records the kernels read and update."""

from typing import TypeAlias

import numpy as np

from ..columns.arrays import Ints, Keys, Rows, State
from ..columns.compiled import compiled
from ..columns.index import NOWHERE
from ..columns.keys import belong_to
from ..mixture import univariate
from ..settings import Settings
from .inputs import Inputs
from .parameters import NARROWEST
from .players import PlayerTable
from .records import FLOW, HABIT, ITEM, PLAYER
from .table import KeyedTable, Lookup, Table, copies, look_up

MAX_FLOWS, MAX_ITEMS, HABITS_A_PLAYER = 4096, 500_000, 4
_SHARED_FLOWS, _SHARED_ITEMS = 128, 4096
"""The model has the most recently used of each, so that it fits in a Kafka record."""


Tables: TypeAlias = tuple[Table, Table, Table, Rows, bool, bool]
"""Flows, items, habits and players; then whether the first two learn, and the last two."""


class Contexts:
    def __init__(self, settings: Settings, table: PlayerTable) -> None:
        self._table, self._has_players = table, bool(settings.events.player)
        self.flows, self._items = KeyedTable(FLOW, MAX_FLOWS), KeyedTable(ITEM, MAX_ITEMS)
        self._habits = KeyedTable(HABIT, HABITS_A_PLAYER * settings.players.max_players)
        table.add_column("activity", PLAYER)

    def tables(self, events: int, learn: bool) -> Tables:
        """For so many events. Where there are no players, each event is a newcomer's."""
        personal = learn and self._has_players
        return (
            self.flows.with_room_for(events * learn),
            self._items.with_room_for(events * learn),
            self._habits.with_room_for(events * personal),
            self._table["activity"],
            learn,
            personal,
        )

    def end_block(self) -> None:
        for table in (self.flows, self._items, self._habits):
            table.end_block()

    def forget(self, players: Keys) -> None:
        self._habits.keep(~belong_to(self._habits.keys, players))

    def model(self) -> State:
        flows, items = self.flows.last_used(_SHARED_FLOWS), self._items.last_used(_SHARED_ITEMS)
        return {"flows": flows, "items": items}

    def adopt(self, model: State) -> None:
        """A model that had room for all rows replaces all, so that a revert undoes new ones too."""
        tables = (self.flows, "flows", _SHARED_FLOWS), (self._items, "items", _SHARED_ITEMS)
        for table, name, room in tables:
            if len(model[name]["keys"]) < room:
                table.keep(np.isin(table.keys, model[name]["keys"]))
            table.absorb(model[name])

    def merge(self, model: State, share: float) -> None:
        """Flows are blended. Of an item's two baselines, the better founded is kept."""
        flows, items = model["flows"], model["items"]
        if share:  # Blending rounds, even where it adds nothing.
            rows = self.flows.find(flows["keys"])
            _blend(self.flows.records, rows, flows["records"], float(share))
        self.flows.absorb(flows, self.flows.lacks(flows["keys"]))
        ours = self._items.look_up(items["keys"], learn=False).records["baseline"]["weight"]
        self._items.absorb(
            items, items["records"]["baseline"]["weight"] * share > ours * (1 - share)
        )

    def state(self) -> State:
        tables = {"flows": self.flows, "items": self._items, "habits": self._habits}
        return {name: table.state() for name, table in tables.items()}

    def restore(self, state: State) -> None:
        """Take the flows and items that the model had no room for."""
        for table, saved in ((self.flows, state["flows"]), (self._items, state["items"])):
            table.absorb(saved, table.lacks(saved["keys"]))

    def absorb(self, state: State, taken: Keys, left: Keys) -> None:
        """Habits may outlive their players' rows. Those go to whoever lacks them."""
        keys = state["habits"]["keys"]
        chosen = ~belong_to(keys, left)
        if len(self._habits):
            chosen &= self._habits.lacks(keys) | belong_to(keys, taken)
        self._habits.absorb(state["habits"], chosen)


@compiled
def contexts_of(tables: Tables, inputs: Inputs, rows: Ints) -> tuple[Lookup, ...]:
    """Each event's flow, item, habit and player."""
    flows, items, habits, players, learn, personal = tables
    return (
        look_up(flows, inputs.flow, learn),
        look_up(items, inputs.item, learn),
        look_up(habits, inputs.habit, personal),
        Lookup(players, rows) if personal else copies(players, rows),
    )


@compiled
def _blend(flows: Rows, rows: Ints, others: Rows, share: float) -> None:
    for i, other in enumerate(others):
        if rows[i] == NOWHERE:
            continue
        flow = flows[rows[i]]
        univariate.blend(flow.amounts, other.amounts, share, NARROWEST)
        univariate.blend(flow.habits, other.habits, share, NARROWEST)
        univariate.blend(flow.prices, other.prices, share, NARROWEST)
        flow.baseline.centre += share * (other.baseline.centre - flow.baseline.centre)
        flow.events = np.maximum(flow.events, other.events)
