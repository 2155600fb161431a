"""Opens a log, and knows its format by its first bytes."""

import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Protocol

from stream_gmm.decoding.fields import Fields
from stream_gmm.decoding.records import Table
from stream_gmm.decoding.schemas import needing
from stream_gmm.errors import StreamGMMError
from stream_gmm.settings.schemas import SchemaSettings

from .blocks import BLOCK_BYTES, decompressed, read_blocks
from .chunks import Pick
from .header import HEAD_LINES, find_column, find_header
from .json_log import JsonLog, looks_like_json

_PARQUET, _AVRO = b"PAR1\x15", b"Obj\x01"
_UNREADABLE = {
    b"\xff\xfe": "it is in UTF-16. Save it as UTF-8.",
    b"\xfe\xff": "it is in UTF-16. Save it as UTF-8.",
    b"PK\x03\x04": "it is a workbook or a zip archive. Save it as CSV, or unpack it.",
    b"\xfd7zXZ": "it is compressed with xz. Unpack it, or use gzip or zstd.",
}


class Log(Protocol):
    has_header: bool
    """Whether `names` is all that the log has, and not only what its first events have."""
    is_dump: bool
    """Whether it holds the records of a Kafka topic, with their keys and offsets."""

    def names(self) -> list[str]: ...

    def tables(self, fields: Fields, pick: Pick = slice) -> Iterator[Table]: ...


def is_file(path: str | Path) -> bool:
    """Whether a log can be read twice, as a pipe cannot."""
    return str(path) != "-" and Path(path).is_file()


@contextmanager
def open_log(
    path: str | Path,
    expected: Collection[str] = (),
    row: int = 0,
    schemas: SchemaSettings | None = None,
) -> Iterator[tuple[Log, Callable[[], int]]]:
    """Give the log, whose records count from `row`, and a way to ask how many bytes are read.

    The `expected` columns tell a table's header from a title. The `schemas` are for a Kafka dump.
    """
    piped = str(path) == "-"
    name = "standard input" if piped else str(path)
    try:
        with open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped) as file:
            stream = decompressed(file)  # It closes the file when it is let go.
            position = file.tell if file.seekable() else lambda: 0
            yield _recognise(name, stream, expected, row, schemas), position
    except _reading_errors() as error:
        cause = getattr(error, "strerror", None) or error
        raise StreamGMMError(f"cannot read {name}: {cause}") from None
    except StreamGMMError as error:
        has_place = str(error).startswith((f"{name} line", f"{name} row"))
        raise type(error)(error if has_place else f"{name}: {error}") from None


def _reading_errors() -> tuple[type[Exception], ...]:
    """It is called only when there is an error, so a log of JSON does not wait for Arrow."""
    from pyarrow import ArrowException

    return OSError, ArrowException


def _recognise(
    name: str, stream: BinaryIO, expected: Collection[str], row: int, schemas: SchemaSettings | None
) -> Log:
    blocks = read_blocks(stream)
    head = next(blocks, b"")
    if head.startswith((_PARQUET, _AVRO)) and not stream.seekable():
        kind = "Avro" if head.startswith(_AVRO) else "Parquet"
        raise StreamGMMError(f"{kind} must be a file of its own, not piped or compressed.")
    if head.startswith(_PARQUET):
        from .parquet_log import ParquetLog

        return ParquetLog(name, stream, row)
    if head.startswith(_AVRO):
        with needing("avro"):
            from .avro_log import open_avro
        return open_avro(name, stream, row)
    for start, problem in _UNREADABLE.items():
        if head.startswith(start):
            raise StreamGMMError(problem)
    # A pipe may have brought too little to go by.
    while not _shows_format(head, expected) and (more := next(blocks, b"")):
        head += more
    head = head.removeprefix(BOM_UTF8)
    if b"\n" not in head:  # Lines may end in a carriage return alone.
        head, blocks = head.replace(b"\r", b"\n"), (it.replace(b"\r", b"\n") for it in blocks)
    blocks = chain([head], blocks)
    if not head.strip() or looks_like_json(_first_lines(head)):
        return JsonLog(name, _first_lines(head), blocks, row, schemas)
    from .csv_log import CsvLog

    plain = (block.replace(b"\r", b"") for block in blocks)
    plain = (block if block.isascii() else block.replace(BOM_UTF8, b"") for block in plain)
    return CsvLog(name, find_header(head.replace(b"\r", b""), expected), plain, row)


def _shows_format(head: bytes, expected: Collection[str]) -> bool:
    """Whether these first bytes are enough to tell JSON from a table, and to find its header."""
    if len(head) >= BLOCK_BYTES or head.count(b"\n") >= HEAD_LINES:
        return True
    lines = head[: head.rfind(b"\n") + 1].removeprefix(BOM_UTF8)
    if not lines.strip() or looks_like_json(lines):
        return bool(lines.strip())
    names = find_header(lines, expected).names
    return sum(find_column(names, path) is not None for path in expected) > 1


def _first_lines(head: bytes) -> bytes:
    return b"\n".join(line[: 1 << 16] for line in head.split(b"\n", HEAD_LINES)[:HEAD_LINES])
