"""The words behind labels, so that a reason can name a value that its event does not hold."""

import numpy as np

from ..columns.arrays import Keys, State
from ..columns.index import NOWHERE, KeyIndex, first_places
from ..events.batch import EventBatch
from .columns import NEGATIVE, SIGN_BITS, ZERO

_MOST_NAMES = 512


class Names:
    """The first values of each field keep their names. Field 0 is the type."""

    def __init__(self, n_fields: int) -> None:
        self._indexes = [KeyIndex(_MOST_NAMES) for _ in range(n_fields)]
        self._names: list[list[str]] = [[] for _ in range(n_fields)]

    def note(self, events: EventBatch, labels: Keys) -> None:
        for field, (index, names) in enumerate(zip(self._indexes, self._names, strict=True)):
            places = index.add(labels[field])
            for row in first_places(places, len(names)).tolist() if len(index) > len(names) else ():
                names.append(name_in(events, row, field, int(labels[field, row])))

    def of(self, field: int, label: int) -> str | None:
        place = self._indexes[field].find(np.array([label], np.uint64))[0]
        return None if place == NOWHERE else self._names[field][place] or None

    def state(self) -> State:
        return {
            "labels": [index.keys.copy() for index in self._indexes],
            "names": [list(names) for names in self._names],
        }

    def restore(self, state: State) -> None:
        for index, labels in zip(self._indexes, state["labels"], strict=True):
            index.reset(labels)
        self._names = [list(names) for names in state["names"]]


def name_in(events: EventBatch, row: int, field: int, label: int) -> str:
    if field:
        return events.categorical[field - 1][row]
    sign = {NEGATIVE: "negative", ZERO: "zero"}.get(label & int(SIGN_BITS))
    if not events.type[row]:
        return f"{sign or 'positive'} amount"
    return f"{events.type[row]} of a {sign} amount" if sign else events.type[row]
