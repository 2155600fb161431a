"""The bytes of a file or a pipe, decompressed, a block at a time."""

import os
import select
import time
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from typing import BinaryIO, cast

BLOCK_BYTES = 3 << 20
_USUAL_LINE_BYTES = 1 << 16
_GATHER_SECONDS = 0.05
_CODECS = {b"\x1f\x8b": "gzip", b"(\xb5/\xfd": "zstd", b"P*M\x18": "zstd", b"BZh9": "bz2"}


def decompressed(file: BufferedReader) -> BinaryIO:
    """The file itself, unless it is compressed."""
    start = file.peek(4)
    codec = next((codec for magic, codec in _CODECS.items() if start.startswith(magic)), None)
    if not codec:
        return file
    import pyarrow as pa

    return cast(BinaryIO, pa.CompressedInputStream(file, codec))


def read_blocks(stream: BinaryIO) -> Iterator[bytes]:
    if not isinstance(stream, BufferedReader):
        return iter(lambda: stream.read(BLOCK_BYTES), b"")
    return iter(partial(_whole_lines if stream.seekable() else _arrived, stream), b"")


def _whole_lines(file: BufferedReader) -> bytes:
    """End at a line break if one is near, so the next block need not be copied to join a line."""
    start = file.tell()
    file.seek(start + BLOCK_BYTES)
    size = BLOCK_BYTES + len(file.readline(_USUAL_LINE_BYTES))
    file.seek(start)
    return file.read(size)


def _arrived(pipe: BufferedReader) -> bytes:
    """Wait for some bytes, then a moment for more: a pipe holds too little for a quick batch."""
    block = bytearray(pipe.read1(BLOCK_BYTES))
    deadline = time.monotonic() + _GATHER_SECONDS
    while block and len(block) < BLOCK_BYTES and (wait := deadline - time.monotonic()) > 0:
        ready, _, _ = select.select([pipe], [], [], wait)
        if not (ready and (more := os.read(pipe.fileno(), 1 << 16))):
            break
        block += more
    return bytes(block)
