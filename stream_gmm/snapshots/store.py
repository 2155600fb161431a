"""The snapshots that a group's workers share, and the operator's requests to all of them."""

import logging
import secrets
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np

from ..columns.arrays import State
from ..errors import SettingsError, StreamGMMError
from ..events.erasures import Erasures, erasures_in
from . import archive
from .folder import Folder
from .header import Header, Snapshot
from .retention import surplus

_log = logging.getLogger(__name__)

_SNAPSHOT, _ERASURES, _DAMAGED = ".snapshot", ".erasures", ".damaged"
_REVERT = "reverted.model"
_NOT_EXPORTED = ("engine", "learning", "detector"), ("engine", "recent")
_EXPORTED_COLUMNS = "id", "presence", "rfm", "unverified"


class UnusableError(StreamGMMError):
    """This snapshot is damaged or has just been deleted; an older one may serve."""


class SnapshotStore:
    """Workers may share one. Only a `writable` store sets damaged files aside."""

    def __init__(self, directory: str, *, writable: bool) -> None:
        self._folder, self._writable = Folder(directory), writable
        self.path = self._folder.path
        self._headers: dict[str, Header] = {}
        self._damaged: set[str] = set()
        self._erasures: dict[int, float] = {}
        self._erasure_files: set[str] = set()

    @property
    def damaged(self) -> int:
        """How many damaged files this store has met."""
        return len(self._damaged)

    def headers(self) -> list[Header]:
        """The headers of all snapshots, newest first."""
        headers = {}
        for name in set(self._folder.names(_SNAPSHOT)) - self._damaged:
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
        """The file's `header` and `engine`, or what is under these keys."""
        return self._read(header.id + _SNAPSHOT, *part)

    def load_for_export(self, header: Header) -> State:
        """Without the parts that only judging needs, which are most of the file."""
        if header.format < archive.FORMAT_VERSION:
            return self.load(header)  # Its migration reads those parts.
        with self._reading(header.id + _SNAPSHOT) as file:
            saved = archive.read(file, without=_NOT_EXPORTED)
        players = saved["engine"]["players"]
        players["columns"] = {name: players["columns"][name] for name in _EXPORTED_COLUMNS}
        return saved

    def load_parts(self, header: Header, *parts: tuple[str, ...]) -> list[Any]:
        """Read these parts from one version of the file, which an erasure may replace."""
        with self._reading(header.id + _SNAPSHOT) as file:
            return [archive.read(file, *part) for part in parts]

    def save(self, snapshot: Snapshot, keep: int) -> int:
        """Write it, then thin those of its kind down to `keep`. Give its size in bytes."""
        size, kind = self.write(snapshot), snapshot.header.kind
        for old in surplus([each for each in self.headers() if each.kind == kind], keep):
            self._folder.remove(old.id + _SNAPSHOT)
        return size

    def write(self, snapshot: Snapshot) -> int:
        header, name = snapshot.header, snapshot.header.id + _SNAPSHOT
        contents = {"header": header.model_dump(mode="json"), "engine": snapshot.state}
        contents["fingerprints"] = snapshot.fingerprints
        self._headers.pop(name, None)
        return self._write(name, contents, {"header": header.for_format1()})

    def remove_damaged(self) -> None:
        for name in (*self._folder.names(_DAMAGED), *self._damaged):
            self._folder.remove(name)

    def revert_to(self, header: Header) -> None:
        """Ask all workers, running or yet to start, to take up this snapshot's model."""
        if not header.warm:
            raise SettingsError(f"snapshot {header.id} is from the warm-up, and has no model")
        model = self.load(header, "engine", "model")
        revisions = [each.revision for each in self.headers()]
        if last := self.last_revert():
            revisions.append(last["revision"])
        revert = {"revision": max(revisions) + 1, "source": header.id, "model": model}
        self._write(_REVERT, revert | {"features": header.features}, {"revision": 0})

    def last_revert(self) -> State | None:
        """Its `revision`, `model` and `features`, and the id of its `source`."""
        with suppress(UnusableError):
            revert = self._read(_REVERT)
            # In format 1 the features were only in the header of the source.
            source = self._headers.get(revert["source"] + _SNAPSHOT)
            return {"features": source and source.features} | revert
        return None

    def erasures(self) -> dict[int, float]:
        """When each erased player was erased, by key. It is the same object until that changes."""
        # A file that vanishes has been merged into a newer one, so look again.
        while unread := set(self._folder.names(_ERASURES)) - self._erasure_files - self._damaged:
            for name in unread:
                with suppress(UnusableError):
                    known, saved = self._erasures, erasures_in(self._read(name))
                    self._erasures = known | {
                        k: at for k, at in saved.items() if at > known.get(k, 0)
                    }
                    self._erasure_files.add(name)
        return self._erasures

    def add_erasures(self, keys: Collection[np.uint64]) -> None:
        """Ask all workers, running or yet to start, to forget these players."""
        erasures = Erasures()
        erasures.add(self.erasures())
        erasures.add(dict.fromkeys(map(int, keys), max(time.time(), erasures.latest + 0.001)))
        self._write(secrets.token_hex(8) + _ERASURES, erasures.state())
        for merged in self._erasure_files:
            self._folder.remove(merged)

    def _read_header(self, name: str) -> Header:
        # The name decides the id, so that a file may be renamed or copied.
        return Header(**self._read(name, "header") | {"id": name.removesuffix(_SNAPSHOT)})

    def _read(self, name: str, *part: str) -> State:
        with self._reading(name) as file:
            return archive.read(file, *part)

    @contextmanager
    def _reading(self, name: str) -> Iterator[IO[bytes]]:
        path = f"{self.path}/{name}"
        try:
            with self._folder.open(name) as file:
                yield file
        except FileNotFoundError:
            raise UnusableError(f"{path} is gone") from None
        except archive.DamagedError as error:
            self._damaged.add(name)
            _log.error("passing over a damaged snapshot", extra={"file": path, "cause": error})
            if self._writable:
                self._folder.rename(name, name + _DAMAGED)
            raise UnusableError(f"{path} is damaged: {error}") from None

    def _write(self, name: str, contents: State, for_format1: State | None = None) -> int:
        return self._folder.write(name, lambda file: archive.write(file, contents, for_format1))
