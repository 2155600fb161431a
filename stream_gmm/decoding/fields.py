"""Follows paths through nested records, whatever their format."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, Protocol

import numpy as np

from ..columns.arrays import Ints
from ..columns.texts import Texts
from ..events.paths import Lookup, alternatives, could_be_a_name, lookup_in
from .reasons import MAX_DEPTH, MAX_TEXT_BYTES
from .records import Cells, Column, Fault, as_texts, first_present

_KEY_NAMES = ("key", "Key", "name", "Name")


class Nested(Protocol):
    faults: dict[int, Fault]

    def __len__(self) -> int: ...

    def column(self, path: str) -> Column: ...

    def elements(self, path: str, wanted: tuple[str, ...]) -> tuple["Nested", Ints]:
        """The elements of the lists at `path`, and the record that each is from."""

    def take(self, rows: Ints) -> "Nested":
        """Some of the records, to read columns from."""


class Fields:
    """The fields to read. With `each`, they are read from every element of that list."""

    def __init__(self, paths: Sequence[str], each: str | None = None) -> None:
        self.paths = list(dict.fromkeys(it for path in paths for it in alternatives(path)))
        self._names, self._each = list(filter(could_be_a_name, self.paths)), each
        self._lists: dict[str, dict[str, Lookup]] = {}
        for path in self.paths:
            if lookup := lookup_in(path):
                self._lists.setdefault(lookup.items, {})[path] = lookup
        self.outer = tuple(dict.fromkeys([*self._names, *self._lists, *filter(None, [each])]))
        """The dotted paths to find in the records themselves."""

    def read(self, records: Nested) -> Cells:
        columns = self._columns(records)
        if self._each:
            elements, parents = records.elements(self._each, self.outer)
            if len(elements):
                return self._expanded(records, columns, elements, parents)
        return Cells(columns, records.faults)

    def _columns(self, records: Nested) -> dict[str, Column]:
        columns = {path: records.column(path) for path in self._names}
        if len(columns) < len(self.paths):
            columns = dict.fromkeys(self.paths, Texts.absent(len(records))) | columns
        for items, lookups in self._lists.items():
            inner = {path for it in lookups.values() for path in (it.key, it.value) if path}
            elements, parents = records.elements(items, tuple(sorted(inner)))
            for path, rows, values in _looked_up(elements, parents, lookups):
                columns[path] = as_texts(columns[path]).put(rows, values)
        return columns

    def _expanded(
        self, records: Nested, shared: dict[str, Column], elements: Nested, parents: Ints
    ) -> Cells:
        """A record with no elements is itself an event, and an element has its record's fields."""
        counts = np.bincount(parents, minlength=len(records))
        sources = np.repeat(np.arange(len(records)), np.maximum(counts, 1))
        rows, absent = np.flatnonzero(counts[sources]), Texts.absent(len(sources))
        columns: dict[str, Column] = {
            path: first_present(
                absent.put(rows, as_texts(own).packed()), _shortened(shared[path]).take(sources)
            )
            for path, own in self._columns(elements).items()
        }
        faults = {int(sources.searchsorted(at)): it for at, it in records.faults.items()}
        return Cells(
            columns, faults | {int(rows[at]): it for at, it in elements.faults.items()}, sources
        )


def _looked_up(
    elements: Nested, parents: Ints, lookups: dict[str, Lookup]
) -> Iterator[tuple[str, Ints, Texts]]:
    """For each path, the records that have the element, and its values. Others stay unread."""
    if not len(elements):
        return
    names = {it.key for it in lookups.values() if it.key}
    keys, chosen = {name: as_texts(elements.column(name)).keys for name in names}, {}
    for path, lookup in lookups.items():
        if lookup.key:
            chosen[path] = keys[lookup.key] == Texts.of([lookup.wanted]).keys
        else:
            chosen[path] = _places_in_lists(parents) == int(lookup.wanted)
    (rows,) = reduce(np.logical_or, chosen.values()).nonzero()
    wanted = elements.take(rows)
    for path, lookup in lookups.items():
        values = as_texts(wanted.column(lookup.value)).take(chosen[path][rows])
        yield path, parents[chosen[path]], values.packed()


def _shortened(column: Column) -> Texts:
    """Cut long cells just past the limit, since each may be copied for many elements."""
    cells = as_texts(column)
    return Texts(
        cells.buffer, cells.starts, np.minimum(cells.ends, cells.starts + MAX_TEXT_BYTES + 1)
    )


def _places_in_lists(parents: Ints) -> Ints:
    return np.arange(len(parents)) - parents.searchsorted(parents)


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
