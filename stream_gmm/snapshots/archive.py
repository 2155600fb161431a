"""The file format: a ZIP archive of JSON and `.npy` members, each with a CRC-32. No pickle."""

import errno
import io
import json
import struct
import zipfile
import zlib
from typing import IO, Any

import numpy as np

from ..columns.arrays import State
from ..errors import StreamGMMError

FORMAT_VERSION = 1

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


def write(file: IO[bytes], state: State) -> None:
    with zipfile.ZipFile(file, "w") as archive:

        def store(value: np.ndarray[Any, Any] | np.generic) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            is_text = isinstance(value.dtype, np.dtypes.StringDType)
            name = f"{len(archive.filelist)}.{'jsonl' if is_text else 'npy'}"
            with archive.open(name, "w", force_zip64=True) as member:
                if is_text:
                    for start in range(0, len(value), _TEXTS_AT_ONCE):
                        texts = value[start : start + _TEXTS_AT_ONCE].tolist()
                        member.write(json.dumps(texts).encode() + b"\n")
                else:
                    np.save(member, value, allow_pickle=False)
            return {"$member": name}

        tree = json.dumps({"format": FORMAT_VERSION, "state": state}, default=store)
        archive.writestr("state.json", tree)


def read(file: IO[bytes], *path: str) -> State:
    """The state, or the part of it under these keys; the rest is not read."""
    try:
        with zipfile.ZipFile(file) as archive:
            document = json.loads(archive.read("state.json"))
            if document["format"] != FORMAT_VERSION:
                raise StreamGMMError(
                    f"a snapshot has format {document['format']}, and this version of stream-gmm "
                    f"reads format {FORMAT_VERSION}: run the version that wrote it"
                )
            tree = document["state"]
            for key in path:
                tree = tree[key]
            return dict(_resolve(tree, archive))
    except (*_DAMAGE, OSError) as error:
        # A failed read says nothing of the file, though `zipfile` may report it as damage.
        for failure in (error, error.__context__):
            if isinstance(failure, OSError) and failure.errno != errno.EINVAL:
                raise failure from None
        raise DamagedError(str(error)) from error


def _resolve(tree: Any, archive: zipfile.ZipFile) -> Any:
    match tree:
        case {"$member": name} if name.endswith(".npy"):
            return np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
        case {"$member": name}:
            lines = archive.read(name).splitlines() or [b"[]"]
            text = np.dtypes.StringDType()
            return np.concatenate([np.array(json.loads(line), text) for line in lines])
        case dict():
            return {key: _resolve(value, archive) for key, value in tree.items()}
        case list():
            return [_resolve(value, archive) for value in tree]
    return tree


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
