"""The file format: a ZIP archive of JSON and compressed columns, each with a CRC-32. No pickle."""

import io
import json
import struct
import zipfile
import zlib
from collections.abc import Collection
from functools import reduce
from operator import getitem
from typing import IO, Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from ..columns.arrays import Rows, State
from ..columns.packed import Packed, is_text
from ..errors import StreamGMMError

FORMAT_VERSION = 2

_TEXT = np.dtypes.StringDType()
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
    """Release 0.1.0 fails on a later format, so it is shown `for_format1` as the whole state."""
    with zipfile.ZipFile(file, "w") as archive:
        document = {"format": FORMAT_VERSION, "contents": state}
        if for_format1 is not None:
            document |= {"format": 1, "state": for_format1, "contents_format": FORMAT_VERSION}
        archive.writestr("state.json", json.dumps(document, default=lambda it: _store(it, archive)))


def _store(value: Packed | Rows | np.generic, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    packed = value if isinstance(value, Packed) else Packed.of(value)
    name = f"{len(archive.filelist)}.zst"
    with archive.open(name, "w", force_zip64=True) as member:
        member.writelines(packed.blocks)
    return {
        "$column": name,
        "dtype": "text" if is_text(packed.dtype) else dtype_to_descr(packed.dtype),
        "shape": packed.shape,
        "blocks": list(map(len, packed.blocks)),
        "packed": packed is value,
    }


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


def read(file: IO[bytes], *path: str, without: Collection[tuple[str, ...]] = ()) -> State:
    """The state, or the part under `path`, less the parts under `without`. No more is read."""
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
            for *parents, key in without:
                reduce(getitem, parents, tree).pop(key, None)
            state: State = _resolve(reduce(getitem, path, tree), archive)
            return state
    except _DAMAGE as error:
        if source.failure:
            raise source.failure from None
        raise DamagedError(str(error)) from error


def _resolve(tree: Any, archive: zipfile.ZipFile) -> Any:
    match tree:
        case {"$column": str(name), "dtype": dtype, "shape": list(shape), "blocks": list(sizes)}:
            with archive.open(name) as member:
                blocks = tuple(map(member.read, sizes))
                member.read()  # The checksum is compared at the end.
            dtype = _TEXT if dtype == "text" else descr_to_dtype(dtype)
            packed = Packed(dtype, tuple(shape), blocks)
            return packed if tree["packed"] else np.asarray(packed)
        case {"$member": str(name)}:  # Format 1.
            data = archive.read(name)
            return np.load(io.BytesIO(data)) if name.endswith(".npy") else _texts(data)
        case dict():
            return {key: _resolve(value, archive) for key, value in tree.items()}
        case list():
            return [_resolve(value, archive) for value in tree]
    return tree


def _texts(lines: bytes) -> Rows:
    return np.concatenate(
        [np.array(json.loads(each), _TEXT) for each in lines.splitlines() or [b"[]"]]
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
