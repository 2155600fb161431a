"""The patterns that analysts have called honest, each for one player."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Keys
from ..columns.keys import all_owned, mixed
from ..columns.texts import Texts
from ..events.batch import EventBatch
from ..features.signals import FIELDS, OFF_PRICE, PARTNER, REPEATS, Signal, link_fields
from ..features.table import KeyedTable, record
from ..settings.events import EventSettings
from .feedback import Feedback, texts_of

_TOLERANCE = 1.2
"""An honest pattern covers signals up to this many times as large, and one nat more."""
_PATTERN = record(level=np.float32)


class HonestPatterns:
    """A pattern is a player's signal with its subject: the type, the item or a shared value."""

    def __init__(self, settings: EventSettings, signals: list[Signal], verdicts: list[Feedback]):
        self._settings, self._signals = settings, signals
        self._table = KeyedTable(_PATTERN, len(verdicts) * (len(signals) + 1) + 1)
        if not verdicts:
            return
        player, kind, item = (texts_of(verdicts, name) for name in ("player_id", "type", "item"))
        links = [Texts.of([it.links.get(field, "") for it in verdicts]) for field in settings.links]
        self._table.look_up(player.keys)
        for column, keys in self._keys(
            player, kind, item, [*links, texts_of(verdicts, "counterparty")]
        ):
            # The further numbers are judged together, under the names of the user's fields.
            names = settings.numeric if column == FIELDS else [signals[column].feature]
            levels = np.array(
                [max((it.features.get(n, 0) for n in names), default=0) for it in verdicts]
            )
            records, rows = self._table.look_up(keys[levels > 0])
            np.maximum.at(records["level"], rows, _TOLERANCE * levels[levels > 0] + 1)

    def levels(self, batch: EventBatch) -> NDArray[np.float32]:
        """(events, signals), or empty: the level up to which each is honest."""
        if not len(self._table) or not len(
            at := np.flatnonzero(~self._table.lacks(batch.player.keys))
        ):
            return np.zeros((0, 0), np.float32)
        levels, known = np.zeros((len(batch), len(self._signals)), np.float32), batch.take(at)
        links = [*known.links, known.counterparty]
        for column, keys in self._keys(known.player, known.type, known.item, links):
            levels[at, column] = self._table.look_up(keys, learn=False).records["level"]
        return levels

    def _keys(
        self, player: Texts, kind: Texts, item: Texts, links: list[Texts]
    ) -> Iterator[tuple[int, Keys]]:
        values = dict(zip(link_fields(self._settings), links, strict=False))
        names = Texts.of([signal.name for signal in self._signals]).keys
        for column, signal in enumerate(self._signals):
            if column in (OFF_PRICE, REPEATS):
                subject = mixed(kind.keys, item.keys)
            elif column == PARTNER:
                subject = links[-1].keys
            elif signal.name == f"accounts_per_{signal.field}":
                subject = values[signal.field].keys
            elif signal.field or signal.feature in ("hours_active", "money_out"):
                subject = player.keys  # These span all types.
            else:
                subject = kind.keys
            named = mixed(subject, np.full_like(subject, names[column]))
            yield column, all_owned(player.keys, named)
