"""Snapshot files in a folder or an object store. A file is never changed once it is there."""

import logging
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem

from ..columns.arrays import State
from ..errors import SettingsError, StreamGMMError
from . import archive
from .header import Header, Snapshot
from .retention import surplus

_log = logging.getLogger(__name__)

_SUFFIX = ".snapshot"
_REVERT = "reverted.model"
_ABANDONED_SECONDS = 600


class StorageError(StreamGMMError):
    """The folder or object store failed; trying again may succeed."""


class UnusableError(StreamGMMError):
    """This snapshot is damaged or has just been deleted; an older one may serve."""


class SnapshotStore:
    """Workers may share one. Only a `writable` store sets damaged files aside."""

    def __init__(self, directory: str, *, writable: bool) -> None:
        try:
            self._files, self.path = fsspec.url_to_fs(directory, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise SettingsError(f"snapshots.directory: {error}") from None
        self._writable = writable
        self._headers: dict[str, Header] = {}
        self._damaged: set[str] = set()

    @property
    def damaged(self) -> int:
        """How many damaged files this store has met."""
        return len(self._damaged)

    def headers(self) -> list[Header]:
        """Those of all snapshots, newest first."""
        names = []
        with self._failures(), suppress(FileNotFoundError):
            names = [Path(path).name for path in self._files.ls(self.path, detail=False)]
        headers = {}
        for name in set(names) - self._damaged:
            if name.endswith(_SUFFIX):
                with suppress(UnusableError):
                    headers[name] = self._headers.get(name) or self._read_header(name)
        self._headers = headers
        return sorted(headers.values(), key=lambda header: header.rank, reverse=True)

    def find(self, wanted: str) -> Header:
        """The snapshot with this id, or the newest for `latest`."""
        for header in self.headers():
            if wanted in (header.id, "latest"):
                return header
        raise SettingsError(f"no snapshot {wanted!r} in {self.path}; see `snapshots list`")

    def load(self, header: Header, *part: str) -> State:
        """The engine's state, or the part of it under these keys."""
        return self._read(header.id + _SUFFIX, "engine", *part)

    def save(self, snapshot: Snapshot, keep: int) -> None:
        """Write it atomically and durably, then thin those of its topic down to `keep`."""
        header = snapshot.header
        contents = {"header": header.model_dump(mode="json"), "engine": snapshot.state}
        self._write(header.id + _SUFFIX, contents)
        for old in surplus([each for each in self.headers() if each.topic == header.topic], keep):
            with self._failures(), suppress(FileNotFoundError):
                self._files.rm_file(f"{self.path}/{old.id}{_SUFFIX}")

    def revert_to(self, header: Header) -> None:
        """Ask all workers, running or yet to start, to take up this snapshot's model."""
        if not header.warm:
            raise SettingsError(f"snapshot {header.id} is from the warm-up, and has no model")
        revisions = [each.revision for each in self.headers()]
        if last := self.last_revert():
            revisions.append(last["revision"])
        model = self.load(header, "model")
        self._write(_REVERT, {"revision": max(revisions) + 1, "source": header.id, "model": model})

    def last_revert(self) -> State | None:
        """Its `revision`, `model`, and the id of its `source`."""
        with suppress(UnusableError):
            return self._read(_REVERT)
        return None

    def _read_header(self, name: str) -> Header:
        # The name decides the id, so that a file may be renamed or copied.
        return Header(**self._read(name, "header") | {"id": name.removesuffix(_SUFFIX)})

    def _read(self, name: str, *part: str) -> State:
        path = f"{self.path}/{name}"
        with self._failures():
            try:
                with self._files.open(path, "rb", block_size=1 << 18) as file:
                    return archive.read(file, *part)
            except FileNotFoundError:
                raise UnusableError(f"{path} is gone") from None
            except archive.DamagedError as error:
                self._damaged.add(name)
                _log.error("passing over a damaged snapshot", extra={"file": path, "cause": error})
                if self._writable:
                    with suppress(FileNotFoundError):
                        self._files.mv(path, f"{path}.damaged")
                raise UnusableError(f"{path} is damaged: {error}") from None

    def _write(self, name: str, contents: State) -> None:
        with self._failures():
            if isinstance(self._files, LocalFileSystem):
                _write_durably(Path(self.path, name), contents)
                return
            # An object appears only when its upload is committed.
            file = self._files.open(f"{self.path}/{name}", "wb", autocommit=False)
            try:
                with file:
                    archive.write(file, contents)
                file.commit()
            except BaseException:
                file.discard()
                raise

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """Each kind of object store has its own exceptions; callers need only one."""
        try:
            yield
        except StreamGMMError:
            raise
        except Exception as error:
            raise StorageError(f"cannot use the snapshots in {self.path}: {error}") from error


def _write_durably(path: Path, contents: State) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    for leftover in path.parent.glob(".*.partial"):
        with suppress(FileNotFoundError):
            if time.time() - leftover.stat().st_mtime > _ABANDONED_SECONDS:
                leftover.unlink()
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("wb") as file:
            archive.write(file, contents)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
