"""Takes out of the further numbers what is usual for each event's item and player."""

import numpy as np

from ..columns.arrays import Floats, Ints, Keys, Rows, State
from ..columns.compiled import compiled
from ..settings.events import EventSettings
from .baselines import follow, shrunk
from .parameters import ITEM_MEMORY, LARGEST_BLOCK, PLAYER_MEMORY
from .players import PlayerTable
from .records import BASELINE
from .table import KeyedTable, Lookup, copies


class Residuals:
    def __init__(self, settings: EventSettings, table: PlayerTable) -> None:
        self._table, self._has_players = table, bool(settings.player)
        self._items = {field: KeyedTable(BASELINE, LARGEST_BLOCK) for field in settings.numeric}
        for field in settings.numeric if settings.player else ():
            table.add_column(f"numbers:{field}", BASELINE)

    def offsets(
        self, numbers: Floats, events: Rows, items: Keys, rows: Ints, learn: bool
    ) -> Floats:
        """What is expected of scaled numbers, of shape (fields, events). An absent item is 0."""
        offsets, has_items = np.zeros_like(numbers), bool(items.any())
        for place, (field, table) in enumerate(self._items.items()):
            if has_items:
                found = table.look_up(items, learn)
                _add(numbers[place], events, items, found, ITEM_MEMORY, offsets[place])
            if self._has_players:
                known = self._table[f"numbers:{field}"]
                found = Lookup(known, rows) if learn else copies(known, rows)
                players = events["player"].copy()
                _add(numbers[place], events, players, found, PLAYER_MEMORY, offsets[place])
        return offsets

    def end_block(self) -> None:
        for table in self._items.values():
            table.end_block()

    def state(self) -> State:
        return {field: table.state() for field, table in self._items.items()}

    def restore(self, state: State) -> None:
        for field in self._items.keys() & state.keys():
            self._items[field].absorb(state[field])


@compiled
def _add(
    numbers: Floats, events: Rows, keys: Keys, found: Lookup, memory: float, offsets: Floats
) -> None:
    for i, number in enumerate(numbers):
        if keys[i] and number == number:
            baseline, residual = found.records[found.rows[i]], number - offsets[i]
            offsets[i] += shrunk(baseline.centre, baseline.weight, 0.0)
            if events[i].may_learn:
                follow(baseline, residual, 1.0, memory, 1.0)
