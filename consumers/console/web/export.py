"""The queue as CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator
from datetime import datetime
from types import SimpleNamespace

from ...sinks.spreadsheet import as_text
from ..views.listing import CaseView

_OF_THE_INCIDENT = (
    *("incident_id", "kind", "verdict", "start", "end", "at_stake", "p_value"),
    *("players", "alerts", "summary", "player_ids"),
)
_OF_THE_VERDICT = ("time", "author", "note")


def csv_lines(cases: Iterable[CaseView]) -> Iterator[str]:
    # `writerow` returns what `write` does, which here is the line.
    line = csv.writer(SimpleNamespace(write=str), quoting=csv.QUOTE_NONNUMERIC).writerow
    # Without the byte order mark, Excel does not read UTF-8.
    yield "\ufeff" + line([*_OF_THE_INCIDENT, *(f"verdict_{name}" for name in _OF_THE_VERDICT)])
    for case in cases:
        last = case.verdicts[0] if case.verdicts else None
        values = [getattr(case, name) for name in _OF_THE_INCIDENT]
        values += [getattr(last, name, None) for name in _OF_THE_VERDICT]
        yield line(map(_cell, values))


def _cell(value: object) -> object:
    match value:
        case datetime():
            return value.isoformat()
        case list():
            return " ".join(map(as_text, value))
        case str():
            return as_text(value)
    return value
