"""Finds the header of a table, its delimiter, and the columns that the settings name."""

import csv
import io
from collections.abc import Collection, Sequence
from itertools import islice, product, starmap
from operator import itemgetter
from statistics import mode
from typing import NamedTuple

from stream_gmm.errors import StreamGMMError
from stream_gmm.events.paths import folded

HEAD_LINES = 50
_HEAD_BYTES = 1 << 17
_ROWS_COMPARED = 20
_DELIMITERS = ",\t;|"


class TableHeader(NamedTuple):
    lines: int
    """How many lines it takes, with any title above it."""
    delimiter: str
    names: list[str]


def find_column(names: Sequence[str], path: str) -> int | None:
    """Letter case and spaces count only where two columns differ in nothing else.

    >>> find_column(["Amount", " Player ID"], "player_id")
    1
    """
    exact = [at for at, name in enumerate(names) if name == path]
    found = exact or [at for at, name in enumerate(names) if folded(name) == folded(path)]
    if len(found) > 1:
        raise StreamGMMError(f"{len(found)} columns are named {path!r}. Rename all but one.")
    return found[0] if found else None


def find_header(head: bytes, expected: Collection[str]) -> TableHeader:
    """Choose the line with the most expected names, or else the most names over rows as wide.

    The sniffers of Python and DuckDB take a title for the header, and its comma for the delimiter.

    >>> find_header(b"Sales, March\\n\\nwho;paid\\n7;4,99\\n", [])
    TableHeader(lines=3, delimiter=';', names=['who', 'paid'])
    """
    text = head[:_HEAD_BYTES].decode("utf-8-sig", "replace").replace("\r", "")
    lines, wanted = list(io.StringIO(text)), set(map(folded, expected))
    marks = [mark for mark in _DELIMITERS if mark in text] or [",", " "]

    def weighed(line: int, mark: str) -> tuple[tuple[int, ...], TableHeader]:
        reader = csv.reader(lines[line:], delimiter=mark, skipinitialspace=True)
        cells, end = [cell.strip() for cell in next(reader)], line + reader.line_num
        rows = [row for row in islice(reader, _ROWS_COMPARED) if any(row)]
        cells = _as_wide_as_rows(cells, rows)
        fits = 2 * sum(len(row) == len(cells) for row in rows) > len(rows)
        known = len(wanted.intersection(map(folded, cells)))
        names = sum(cell[:1].isalpha() or cell[:1] == "_" for cell in cells)
        return (known, names * fits, names), TableHeader(end, mark, cells)

    choices = starmap(weighed, product(range(len(lines))[:HEAD_LINES], marks))
    merit, header = max(choices, key=itemgetter(0))
    if not any(merit):
        raise StreamGMMError("it is not JSON or Parquet, and no line names the columns of a table.")
    return header


def _as_wide_as_rows(names: list[str], rows: list[list[str]]) -> list[str]:
    """Some programs end the header with a delimiter but not the rows, or the other way round."""
    width = mode(map(len, rows)) if rows else len(names)
    spare = [*names[width:], *(cell for row in rows for cell in row[len(names) : width])]
    return names if "".join(spare).strip() else (names + [""] * width)[:width]
