"""A column of objects that cost too much to build before someone reads them."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar, overload

Item = TypeVar("Item")


class Lazy(Sequence[Item]):
    """Each item is built from its place, whenever it is read."""

    def __init__(self, size: int, build: Callable[[int], Item]) -> None:
        self._places, self._build = range(size), build

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Item]:
        return map(self._build, self._places)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        chosen = self._places[index]
        return self._build(chosen) if isinstance(chosen, int) else list(map(self._build, chosen))
