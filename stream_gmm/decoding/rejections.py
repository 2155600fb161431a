"""Keeps account of which of a table's records are kept, and why the others are rejected."""

import numpy as np

from ..columns.arrays import Bools, Floats
from ..columns.columnar import take
from ..events.batch import Reject
from ..events.paths import name_of
from .numbers import numbers
from .reasons import MAX_TEXT_BYTES, RejectReason
from .records import NESTED, Fault, Table, as_texts
from .words import tidy

_SHOWN = 60
_NOT_UTF8 = "which is not UTF-8"


class Rejections:
    """A record is rejected once, for the first fault found in it."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._faults = dict(table.faults)
        self.kept = ~np.zeros(len(table), np.bool_)
        if self._faults:
            self.kept[list(self._faults)] = False
        self.skipped = 0

    def skip(self, rows: Bools) -> None:
        self.skipped += int(np.count_nonzero(rows & self.kept))
        self.kept &= ~rows

    def numbers(self, path: str, decimal_mark: str) -> Floats:
        """A field's numbers, after rejecting the records in which it could be read in two ways."""
        found = numbers(self._table.column(path), decimal_mark, bool(self._table.delimiter))
        complaint = "whose comma could mark decimals or thousands: set events.decimal_mark"
        self.reject(found.ambiguous, path, RejectReason.AMBIGUOUS, complaint)
        return found.values

    def reject(
        self, rows: Bools, path: str | tuple[str, ...], reason: RejectReason, complaint: str
    ) -> None:
        """Reject records for the value that they have at `path`, or for having none."""
        (at,) = rows.nonzero()
        if not (len(at) and len(at := at[self.kept[at]])):
            return
        self.kept[at] = False
        cells, codes = as_texts(take(self._table.column(path), at)).distinct()
        faults = [_fault(name_of(path), cell, reason, complaint) for cell in cells.raw()]
        self._faults.update(zip(at.tolist(), map(faults.__getitem__, codes.tolist()), strict=True))

    def rejects(self) -> list[Reject]:
        if not self._faults:
            return []
        table, at = self._table, np.array(sorted(self._faults))
        reasons, details = zip(*map(self._faults.__getitem__, at.tolist()), strict=True)
        origins = table.partition[at].tolist(), table.offset[at].tolist()
        traces = table.raws(at), table.keys(at), table.places(at)
        return list(map(Reject, map(str, reasons), details, *origins, *traces))


def _fault(path: str, cell: bytes, reason: RejectReason, complaint: str) -> Fault:
    """The value is shown short, and with no control character, whatever the cell holds."""
    if tidy(cell) == "" and cell != b"NaN":
        return RejectReason.MISSING_FIELD, f"{path} is missing"
    if len(cell) > MAX_TEXT_BYTES and cell[:2] not in NESTED:
        return reason, f"{path} is longer than {MAX_TEXT_BYTES} bytes"
    text = cell.decode(errors="replace")
    shown = NESTED.get(cell[:2]) or repr(text[:_SHOWN]) + ("..." if len(text) > _SHOWN else "")
    return reason, f"{path} is {shown}, {complaint if text.encode() == cell else _NOT_UTF8}"
