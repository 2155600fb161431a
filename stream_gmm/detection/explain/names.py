"""The words behind keys, so that a reason can name a category that its event does not hold."""

import numpy as np

from ...columns.arrays import State
from ...columns.index import NOWHERE, KeyIndex, first_places
from ...columns.texts import Texts

_MOST_NAMES = 512
_LOW_BITS = np.uint64(0xFFFF_FFFF)


class Names:
    """The first values of one field keep their names, under the low 32 bits of their keys."""

    def __init__(self) -> None:
        self._index = KeyIndex(_MOST_NAMES)
        self._names: list[str] = []

    def note(self, values: Texts) -> None:
        if values.buffer and len(self._names) < _MOST_NAMES:
            places = self._index.add(values.keys & _LOW_BITS)
            if len(self._index) > len(self._names):
                self._names += values.take(first_places(places, len(self._names)))

    def of(self, key: int) -> str | None:
        place = self._index.find(np.array([key], np.uint64) & _LOW_BITS)[0]
        return None if place == NOWHERE else self._names[place] or None

    def state(self) -> State:
        return {"names": list(filter(None, self._names))}

    def restore(self, state: State) -> None:
        self.note(Texts.of(state["names"]))
