"""Works out a log's date order and decimal mark from its first records. One cell may not tell."""

from collections.abc import Iterable
from typing import NoReturn

import numpy as np

from stream_gmm.columns.arrays import Bools
from stream_gmm.decoding.numbers import marks_shown, numbers
from stream_gmm.decoding.records import Column, Table, as_texts
from stream_gmm.decoding.times import times
from stream_gmm.errors import SettingsError
from stream_gmm.events.paths import name_of
from stream_gmm.settings.events import EventSettings

_STRAY_SHARE = 0.02
"""Up to this share of records may be ambiguous, or disagree, without stopping the log."""
_SPREADSHEET_DAYS = 25_569, 73_051
"""1970 to 2100, as a spreadsheet counts."""


def settled(events: EventSettings, table: Table) -> EventSettings:
    """The settings, with what the table shows in place of "auto"."""
    found = {}
    if events.time and events.date_order == "auto":
        found["date_order"] = date_order(table, events.time)
    if events.decimal_mark == "auto":
        paths = [path for key, path in events.named() if key in ("amount", "quantity", "numeric")]
        found["decimal_mark"] = decimal_mark(table, paths)
    return events.model_copy(update=found)


def date_order(table: Table, path: str | tuple[str, ...]) -> str:
    column = table.column(path)
    seconds, doubtful = times(column)
    first, last = _SPREADSHEET_DAYS
    if table.delimiter and ((first < seconds) & (seconds < last)).all():
        _refuse(table, path, seconds > 0, "is a spreadsheet's count of days. Save it as a date.")
    order = date_order_shown(column)
    if order == "auto" and doubtful.mean() > _STRAY_SHARE:
        advice = 'Set events.date_order to "day-first" or "month-first".'
        _refuse(table, path, doubtful, f"could have its day and month swapped. {advice}")
    return order


def date_order_shown(column: Column) -> str:
    day, month = (~np.isnan(times(column, order).values) for order in ("day-first", "month-first"))
    return _winner({"day-first": (day & ~month).sum(), "month-first": (month & ~day).sum()})


def decimal_mark(table: Table, paths: Iterable[str]) -> str:
    """JSON is left as it is, since its own numbers always have a point."""
    if not table.delimiter:
        return "auto"
    columns = {path: as_texts(table.column(path)) for path in paths}
    shown = list(map(marks_shown, columns.values()))
    mark = _winner({mark: sum(counts[mark] for counts in shown) for mark in ".,"})
    for path, cells in columns.items() if mark == "auto" else ():
        by_point, doubtful = numbers(cells)
        if table.delimiter == ";":  # It is used where the comma marks decimals.
            doubtful |= abs(by_point - numbers(cells, ",", localised=True).values) > 0
        if doubtful.mean() > _STRAY_SHARE:
            advice = 'Set events.decimal_mark to "." or ",".'
            _refuse(table, path, doubtful, f"could have decimals or thousands. {advice}")
    return mark


def _winner(votes: dict[str, int]) -> str:
    enough = (1 - _STRAY_SHARE) * sum(votes.values())
    return next((name for name, count in votes.items() if count > enough), "auto")


def _refuse(table: Table, path: str | tuple[str, ...], rows: Bools, complaint: str) -> NoReturn:
    first = np.flatnonzero(rows)[:1]
    cell = as_texts(table.column(path))[first[0]]
    raise SettingsError(f"{table.places(first)[0]}: {name_of(path)} {cell!r} {complaint}")
