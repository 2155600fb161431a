"""Reads a batch in parts, where its records differ in their schemas or some are bad."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..columns.arrays import Ints
from ..columns.columnar import take
from ..columns.texts import Texts
from .fields import Fields
from .records import Cells, Column, Fault, as_texts


class Group(NamedTuple):
    """Some of a batch's records, without the header that they share."""

    places: Ints
    payloads: Sequence[bytes]


def by_header(values: Sequence[bytes], header_of: Callable[[bytes], bytes]) -> dict[bytes, Group]:
    """A header is the start of a record, and empty if the record has none."""
    least, greatest = min(values, default=b""), max(values, default=b"")
    # All the others sort between these two, so they start as both do.
    if least[:1] == greatest[:1] and (header := header_of(least)) == header_of(greatest) != b"":
        size = len(header)
        return {header: Group(np.arange(len(values)), [value[size:] for value in values])}
    places = defaultdict(list)
    for place, header in enumerate(map(header_of, values)):
        places[header].append(place)
    return {
        header: Group(np.array(at), [values[place][len(header) :] for place in at])
        for header, at in places.items()
    }


def faulty(faults: Iterable[Fault], fields: Fields) -> Cells:
    """The cells of records that are all bad."""
    numbered = dict(enumerate(faults))
    return Cells(dict.fromkeys(fields.paths, Texts.absent(len(numbered))), numbered)


def merged(parts: Sequence[tuple[Ints, Cells]]) -> Cells:
    """The cells of a whole batch, from the places and cells of its parts."""
    if len(parts) == 1 and (np.diff(parts[0][0]) > 0).all():
        return parts[0][1]
    sources = [at if cells.parents is None else at[cells.parents] for at, cells in parts]
    parents = np.concatenate(sources)
    order = parents.argsort(kind="stable")
    rows = np.split(order.argsort(), np.cumsum(list(map(len, sources))))
    faults = {
        places.item(row): fault
        for places, (_, cells) in zip(rows, parts, strict=False)
        for row, fault in cells.faults.items()
    }
    columns = {
        path: take(_end_to_end([cells.columns[path] for _, cells in parts]), order)
        for path in parts[0][1].columns
    }
    expanded = any(cells.parents is not None for _, cells in parts)
    return Cells(columns, faults, parents[order] if expanded else None)


def _end_to_end(parts: list[Column]) -> Column:
    """Numbers and times stay as they are, unless another part has something else."""
    kinds = {None if isinstance(it, Texts) else it.dtype for it in parts if not _is_absent(it)}
    if len(kinds) == 1 and (kind := kinds.pop()) is not None:
        nothing = np.array(None, kind)
        arrays: list[Any] = [nothing.repeat(len(it)) if _is_absent(it) else it for it in parts]
        return np.concatenate(arrays)
    return Texts.join(list(map(as_texts, parts)))


def _is_absent(column: Column) -> bool:
    return isinstance(column, Texts) and not column.buffer
