"""The words behind keys, so that a reason can name a category that its event does not hold."""

from ...columns.arrays import State
from ...columns.index import KeyIndex, first_places
from ...columns.texts import Texts

_MOST_NAMES = 512
_LOW_BITS = 0xFFFF_FFFF


class Names:
    """The first values of one field keep their names, under the low 32 bits of their keys."""

    def __init__(self) -> None:
        self._index = KeyIndex(_MOST_NAMES)
        self._names: dict[int, str] = {}

    def note(self, values: Texts) -> None:
        if values.buffer and (known := len(self._index)) < _MOST_NAMES:
            places = self._index.add(values.keys)
            if len(self._index) > known:
                new = values.take(first_places(places, known))
                self._names.update(zip((new.keys & _LOW_BITS).tolist(), new, strict=True))

    def of(self, key: int) -> str | None:
        return self._names.get(int(key) & _LOW_BITS) or None

    def state(self) -> State:
        return {"names": list(self._names.values())}

    def restore(self, state: State) -> None:
        self.note(Texts.of(state["names"]))
