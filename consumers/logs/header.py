"""Finds the header of a table, its delimiter, and the columns that the settings name."""

import csv
from collections.abc import Collection, Sequence
from itertools import product
from statistics import mode
from typing import NamedTuple

from stream_gmm.errors import StreamGMMError
from stream_gmm.events.paths import folded

HEAD_LINES = 50
_DELIMITERS = ",\t;|"


class TableHeader(NamedTuple):
    line: int
    """From 0."""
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

    >>> find_header(b"Sales, March\\n\\nwho;paid\\n7;4,99\\n", [])
    Header(line=2, delimiter=';', names=['who', 'paid'])
    """
    lines = [line[: 1 << 16] for line in head.decode("utf-8-sig", "replace").split("\n")]
    wanted = set(map(folded, expected))
    tables = {mark: [_cells(line, mark) for line in lines] for mark in _DELIMITERS}

    def merit(choice: tuple[int, str]) -> tuple[int, ...]:
        cells, *below = tables[choice[1]][choice[0] :]
        rows = [row for row in below if any(row)]
        fits = 2 * sum(len(row) == len(cells) for row in rows) > len(rows)
        known = len(wanted.intersection(map(folded, cells)))
        return known, _count_names(cells) * fits, _count_names(cells), -choice[0]

    line, delimiter = max(product(range(len(lines)), _DELIMITERS), key=merit)
    if not any(merit((line, delimiter))[:3]):
        raise StreamGMMError("it is not JSON or Parquet, and no line names the columns of a table.")
    names, *below = tables[delimiter][line:]
    return TableHeader(line, delimiter, _as_wide_as_rows(names, [row for row in below if any(row)]))


def _as_wide_as_rows(names: list[str], rows: list[list[str]]) -> list[str]:
    """Some programs end the header with a delimiter but not the rows, or the other way round."""
    width = mode(map(len, rows)) if rows else len(names)
    spare = [*names[width:], *(cell for row in rows for cell in row[len(names) : width])]
    return names if any(spare) else (names + [""] * width)[:width]


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line.replace("\r", "")], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _count_names(cells: list[str]) -> int:
    return sum(cell[:1].isalpha() or cell[:1] == "_" for cell in cells)
