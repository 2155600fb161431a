"""The file format: a ZIP archive of JSON and compressed columns, each with a CRC-32. No pickle."""

import io
import json
import struct
import zipfile
import zlib
from typing import IO, Any

import numpy as np
import zstandard

from ..columns.arrays import Rows, State
from ..errors import StreamGMMError

FORMAT_VERSION = 2

# Texts are converted a few at a time, so that the writer never holds the interpreter for long.
_TEXTS_AT_ONCE = 16_384
# What `zipfile` raises, depending on which byte is wrong.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    KeyError,
    RuntimeError,
    ValueError,
)


class DamagedError(StreamGMMError):
    """The bytes are not those that were written."""


def write(file: IO[bytes], state: State, for_format1: State | None = None) -> None:
    """Release 0.1.0 stops at a file of a later format, unless it is given something to read."""
    with zipfile.ZipFile(file, "w") as archive:
        document = {"format": FORMAT_VERSION, "contents": state}
        if for_format1 is not None:
            document |= {"format": 1, "state": for_format1, "contents_format": FORMAT_VERSION}
        archive.writestr("state.json", json.dumps(document, default=lambda it: _store(it, archive)))


def _store(value: Rows | np.generic, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value.dtype.names:
        return {"$records": {name: value[name] for name in value.dtype.names}, "shape": value.shape}
    name, compressor = f"{len(archive.filelist)}.zst", zstandard.ZstdCompressor(level=1)
    is_text = isinstance(value.dtype, np.dtypes.StringDType)
    if value.dtype.hasobject and not is_text:
        raise ValueError("an array of objects would need pickle")
    # The member is closed even if the compressor's last write fails, or the archive could not be.
    with (
        archive.open(name, "w", force_zip64=True) as raw,
        compressor.stream_writer(raw, closefd=False) as member,
    ):
        if is_text:
            for start in range(0, len(value), _TEXTS_AT_ONCE):
                texts = value[start : start + _TEXTS_AT_ONCE].tolist()
                member.write(json.dumps(texts).encode() + b"\n")
            return {"$texts": name}
        if value.size:
            # The first bytes of all rows, then the second: like bytes together compress well.
            rows = np.ascontiguousarray(value).reshape(len(value) if value.ndim else 1, -1)
            member.write(np.ascontiguousarray(rows.view(np.uint8).T).data)
        return {"$array": name, "dtype": value.dtype.str, "shape": value.shape}


class _Source(io.RawIOBase):
    """Tells a read that failed from a damaged file, since `zipfile` reports both alike."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size, self._position = file, file.seek(0, io.SEEK_END), 0
        self.failure: Exception | None = None

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = min(max((0, self._position, self._size)[whence] + offset, 0), self._size)
        return self._position

    def read(self, size: int = -1) -> bytes:
        try:
            self._file.seek(self._position)
            data = self._file.read(min(size, self._size))
        except Exception as error:
            self.failure = error
            raise
        self._position += len(data)
        return data


def read(file: IO[bytes], *path: str) -> State:
    """The state, or the part of it under these keys; the rest is not read."""
    source = _Source(file)
    try:
        with zipfile.ZipFile(source) as archive:
            document = json.loads(archive.read("state.json"))
            version = document.get("contents_format", document["format"])
            if version > FORMAT_VERSION:
                raise StreamGMMError(
                    f"a snapshot has format {version}, and this version of stream-gmm "
                    f"reads formats up to {FORMAT_VERSION}: run the version that wrote it"
                )
            tree = document["state" if version == 1 else "contents"]
            for key in path:
                tree = tree[key]
            state: State = _resolve(tree, archive)
            return state
    except _DAMAGE as error:
        if source.failure:
            raise source.failure from None
        raise DamagedError(str(error)) from error


def _resolve(tree: Any, archive: zipfile.ZipFile) -> Any:
    match tree:
        case {"$records": dict(fields), "shape": list(shape)}:
            columns = _resolve(fields, archive)
            dtype = [(name, each.dtype, each.shape[len(shape) :]) for name, each in columns.items()]
            records = np.empty(shape, dtype)
            for name in fields:
                records[name] = columns.pop(name)
            return records
        case {"$array": str(name), "dtype": str(dtype), "shape": list(shape)}:
            planes = np.frombuffer(_unpacked(archive, name), np.uint8)
            rows = planes.reshape(-1, max(shape[0], 1) if shape else 1).T.copy()
            return rows.reshape(-1).view(dtype).reshape(shape)
        case {"$texts": str(name)}:
            return _texts(_unpacked(archive, name))
        case {"$member": str(name)}:  # Format 1.
            data = archive.read(name)
            return np.load(io.BytesIO(data)) if name.endswith(".npy") else _texts(data)
        case dict():
            return {key: _resolve(value, archive) for key, value in tree.items()}
        case list():
            return [_resolve(value, archive) for value in tree]
    return tree


def _unpacked(archive: zipfile.ZipFile, name: str) -> bytes:
    return zstandard.ZstdDecompressor().stream_reader(archive.read(name)).readall()


def _texts(lines: bytes) -> Rows:
    text = np.dtypes.StringDType()
    return np.concatenate(
        [np.array(json.loads(each), text) for each in lines.splitlines() or [b"[]"]]
    )


def dumps(state: State) -> bytes:
    """The same format in memory.

    >>> loads(dumps({"weights": np.array([0.25, 0.75]), "steps": 3}))
    {'weights': array([0.25, 0.75]), 'steps': 3}
    """
    file = io.BytesIO()
    write(file, state)
    return file.getvalue()


def loads(data: bytes) -> State:
    return read(io.BytesIO(data))
