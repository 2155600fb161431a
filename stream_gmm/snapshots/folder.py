"""Files in a folder or an object store. Each appears whole or not at all."""

import logging
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeAlias

import fsspec
from fsspec.implementations.local import LocalFileSystem

from ..errors import SettingsError, StreamGMMError

_log = logging.getLogger(__name__)

_ABANDONED_SECONDS = 600

Writer: TypeAlias = Callable[[IO[bytes]], None]


class StorageError(StreamGMMError):
    """The folder or object store failed; trying again may succeed."""


class Folder:
    def __init__(self, directory: str) -> None:
        try:
            self._files, self.path = fsspec.url_to_fs(directory, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise SettingsError(f"snapshots.directory: {error}") from None
        self._swept = 0.0

    def names(self, suffix: str) -> list[str]:
        """Hidden files and folders, such as a NetApp volume's `.snapshot`, are not ours."""
        with self._failures(), suppress(FileNotFoundError):
            entries = self._files.ls(self.path, detail=True)
            names = [Path(each["name"]).name for each in entries if each["type"] != "directory"]
            return [name for name in names if name.endswith(suffix) and not name.startswith(".")]
        return []

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """It raises `FileNotFoundError` as it is."""
        with (
            self._failures(passing=FileNotFoundError),
            self._files.open(f"{self.path}/{name}", "rb", block_size=1 << 18) as file,
        ):
            yield file

    def write(self, name: str, writer: Writer) -> int:
        """Write atomically and durably. Give the size."""
        with self._failures():
            if isinstance(self._files, LocalFileSystem):
                return _write_durably(Path(self.path, name), writer)
            self._abort_abandoned_uploads()
            # An object appears only when its upload is committed.
            file = self._files.open(f"{self.path}/{name}", "wb", autocommit=False)
            try:
                with file:
                    writer(file)
                    size: int = file.tell()
                file.commit()
            except BaseException:
                file.discard()
                raise
            return size

    def remove(self, name: str) -> None:
        with self._failures(), suppress(FileNotFoundError):
            self._files.rm_file(f"{self.path}/{name}")

    def rename(self, name: str, new_name: str) -> None:
        with self._failures(), suppress(FileNotFoundError):
            self._files.mv(f"{self.path}/{name}", f"{self.path}/{new_name}")

    def _abort_abandoned_uploads(self) -> None:
        """S3 keeps the parts that a killed writer had sent, out of sight, and bills for them."""
        cutoff = time.time() - _ABANDONED_SECONDS
        if "s3" not in self._files.protocol or self._swept > cutoff:
            return
        self._swept = time.time()
        bucket, _, folder = self.path.partition("/")
        prefix, call = folder and f"{folder}/", self._files.call_s3
        try:
            for each in call("list_multipart_uploads", Bucket=bucket, Prefix=prefix).get(
                "Uploads", ()
            ):
                name = each["Key"].removeprefix(prefix)
                ours = "/" not in name and name.endswith((".snapshot", ".model", ".erasures"))
                if ours and each["Initiated"].timestamp() < cutoff:
                    call(
                        "abort_multipart_upload",
                        Bucket=bucket,
                        Key=each["Key"],
                        UploadId=each["UploadId"],
                    )
        except OSError as error:
            remedy = "allow s3:ListBucketMultipartUploads and s3:AbortMultipartUpload"
            _log.warning("cannot clear abandoned uploads", extra={"cause": error, "remedy": remedy})

    @contextmanager
    def _failures(self, passing: type[Exception] = StreamGMMError) -> Iterator[None]:
        """Each kind of object store has its own exceptions; callers need only one."""
        try:
            yield
        except (StreamGMMError, passing):
            raise
        except Exception as error:
            raise StorageError(f"cannot use the snapshots in {self.path}: {error}") from error


def _write_durably(path: Path, writer: Writer) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    for leftover in path.parent.glob(".*.partial"):
        with suppress(FileNotFoundError):
            if time.time() - leftover.stat().st_mtime > _ABANDONED_SECONDS:
                leftover.unlink()
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("wb") as file:
            writer(file)
            size = file.tell()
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
    return size
