"""A log that is an Avro container file: a schema, then blocks of records that may be compressed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, BinaryIO

import fastavro
import msgspec
import pyarrow as pa

from stream_gmm.decoding.avro_records import AvroDeserializer
from stream_gmm.decoding.schemas import Schema
from stream_gmm.errors import StreamGMMError

from . import blocks
from .arrow_log import ArrowLog
from .chunks import MOST_RECORDS
from .json_log import JsonLog


def open_avro(name: str, file: BinaryIO, row: int) -> "JsonLog | _BatchedLog":
    file.seek(0)
    with _as_damage():
        container = fastavro.block_reader(file)
    avro = AvroDeserializer(Schema("AVRO", container.metadata["avro.schema"]))
    if avro.is_batched:
        return _BatchedLog(name, _structs(avro, container), row)
    return JsonLog(name, b"", _lines(container), row)


class _BatchedLog(ArrowLog):
    def __init__(self, name: str, structs: Iterator[pa.Array], row: int) -> None:
        super().__init__(name, row)
        self._first, self._rest = list(islice(structs, 1)), structs

    def _batches(self, paths: Sequence[str] | None) -> Iterator[pa.StructArray]:
        return chain(self._first, self._rest)


def _structs(avro: AvroDeserializer, container: Iterable[Any]) -> Iterator[pa.Array]:
    with _as_damage():
        for some in _gathered(container):
            yield avro.decode_blocks([(it.num_records, it.bytes_.getvalue()) for it in some])


def _lines(container: Iterable[Any]) -> Iterator[bytes]:
    with _as_damage():
        for some in _gathered(container):
            yield msgspec.json.Encoder().encode_lines(chain.from_iterable(some))


def _gathered(container: Iterable[Any]) -> Iterator[list[Any]]:
    """Blocks are often too small to make a quick batch alone."""
    some, size, count = [], 0, 0
    for block in container:
        some.append(block)
        size, count = size + block.bytes_.getbuffer().nbytes, count + block.num_records
        if size >= blocks.BLOCK_BYTES or count >= MOST_RECORDS:
            yield some
            some, size, count = [], 0, 0
    if count:
        yield some


@contextmanager
def _as_damage() -> Iterator[None]:
    """Records have no marks between them, so nobody can say how many a damaged block lost."""
    try:
        yield
    except Exception as error:  # Bad bytes raise errors of many kinds.
        raise StreamGMMError(f"the Avro file cannot be read: {error!r}") from None
