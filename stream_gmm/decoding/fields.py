"""Follows paths through nested records, whatever their format."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from ..columns.arrays import Ints
from ..columns.texts import Texts
from ..events.paths import Lookup, lookup_in
from .reasons import MAX_DEPTH
from .records import Cells, Column, Fault, as_texts

_KEY_NAMES = ("key", "Key", "name", "Name")


class Nested(Protocol):
    faults: dict[int, Fault]

    def __len__(self) -> int: ...

    def column(self, path: str) -> Column: ...

    def elements(self, path: str, wanted: tuple[str, ...]) -> tuple["Nested", Ints]:
        """The elements of the lists at `path`, and the record that each is from."""


class Fields:
    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = paths = list(dict.fromkeys(paths))
        self._plain = [path for path in paths if not lookup_in(path)]
        self._lists: dict[str, dict[str, Lookup]] = {}
        for path in paths:
            if lookup := lookup_in(path):
                self._lists.setdefault(lookup.items, {})[path] = lookup
        self.outer = tuple(dict.fromkeys([*self._plain, *self._lists]))
        """The dotted paths to find in the records themselves."""

    def read(self, records: Nested) -> Cells:
        columns = {path: records.column(path) for path in self._plain}
        for items, lookups in self._lists.items():
            inner = {path for lookup in lookups.values() for path in (lookup.key, lookup.value)}
            elements, parents = records.elements(items, tuple(sorted(inner)))
            cells = {path: as_texts(elements.column(path)) for path in inner}
            for path, lookup in lookups.items():
                chosen = np.flatnonzero(cells[lookup.key].keys == Texts.of([lookup.wanted]).keys)
                values = cells[lookup.value].take(chosen).packed()
                columns[path] = Texts.absent(len(records)).put(parents[chosen], values)
        return Cells(columns, records.faults)


def _is_name(name: str) -> bool:
    return bool(name.strip()) and name.isprintable() and not {"[", "]"} & set(name)


def paths_in(events: Iterable[dict[str, Any]]) -> list[str]:
    """
    >>> paths_in([{"user": {"id": 7}, "params": [{"key": "price", "value": 4.99}]}])
    ['user.id', 'params[key=price].value']
    """
    return list(dict.fromkeys(path for event in events for path in _paths(event, MAX_DEPTH, True)))


def _paths(event: dict[str, Any], depth: int, into_lists: bool) -> Iterator[str]:
    for name, value in event.items():
        if not (depth and _is_name(str(name))):
            continue
        if isinstance(value, dict):
            yield from (f"{name}.{path}" for path in _paths(value, depth - 1, into_lists))
        elif isinstance(value, list):
            yield from (name + path for item in value if into_lists for path in _lookups(item))
        elif value is not None:
            yield name


def _lookups(item: Any) -> Iterator[str]:
    key = next((key for key in _KEY_NAMES if isinstance(item, dict) and key in item), None)
    if key and _is_name(str(item[key])):
        paths = _paths(item, MAX_DEPTH, False)
        yield from (f"[{key}={item[key]}].{path}" for path in paths if path != key)
