"""The bytes of a file or a pipe, decompressed, a block at a time."""

import os
import select
import time
from collections.abc import Iterator
from io import BufferedReader
from typing import BinaryIO

import pyarrow as pa

BLOCK_BYTES = 3 << 20
_GATHER_SECONDS = 0.05
_CODECS = {b"\x1f\x8b": "gzip", b"(\xb5/\xfd": "zstd", b"P*M\x18": "zstd", b"BZh9": "bz2"}


def decompressed(file: BufferedReader) -> BinaryIO:
    """The file itself, unless it is compressed."""
    start = file.peek(4)
    codec = next((codec for magic, codec in _CODECS.items() if start.startswith(magic)), None)
    return pa.CompressedInputStream(file, codec) if codec else file


def read_blocks(stream: BinaryIO) -> Iterator[bytes]:
    if isinstance(stream, BufferedReader) and not stream.seekable():
        return iter(lambda: _arrived(stream), b"")
    return iter(lambda: stream.read(BLOCK_BYTES), b"")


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
