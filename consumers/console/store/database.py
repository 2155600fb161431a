"""Opens the store, and reads and writes its facts: small named values, such as offsets."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, TypeAlias

from stream_gmm.errors import SettingsError, StreamGMMError

Database: TypeAlias = sqlite3.Connection
Origin: TypeAlias = Literal["topics", "replay"]

_APPLICATION, _VERSION = 0x73676D6D, 1
"""The application id ("sgmm" in ASCII) and the schema's version, in SQLite's file header."""
_LOCK_SECONDS = 30


@contextmanager
def connect(path: Path, *, bulk: bool = False) -> Iterator[Database]:
    """Open a store that exists. Readers and the one writer never wait for each other.

    With `bulk`, a power cut may lose the last commits. Use it for data that can be read again.
    """
    uri = f"{path.resolve().as_uri()}?mode=rw"
    try:
        with closing(sqlite3.connect(uri, _LOCK_SECONDS, isolation_level=None, uri=True)) as db:
            db.row_factory = sqlite3.Row
            # Deleted rows are overwritten, since they are personal data.
            db.executescript("PRAGMA secure_delete = ON; PRAGMA mmap_size = 2000000000")
            if bulk:
                db.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -64000")
            yield db
    except sqlite3.DatabaseError as error:
        raise StreamGMMError(f"cannot use the console's store {path}: {error}") from error


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    """Take the write lock first, so that another writer causes a wait and not a failure halfway."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def prepare(path: Path, origin: Origin) -> None:
    """Create the store if there is none, and check its version and its origin."""
    if sqlite3.sqlite_version_info < (3, 35):
        raise StreamGMMError(f"the console needs SQLite 3.35, not {sqlite3.sqlite_version}")
    if not path.exists():
        path.touch(0o600)
    with connect(path) as db:
        if not scalar(db, "SELECT count(*) FROM sqlite_schema"):
            db.executescript(
                f"PRAGMA journal_mode = WAL; BEGIN; PRAGMA application_id = {_APPLICATION};"
                f"PRAGMA user_version = {_VERSION};"
                f"{files(__package__).joinpath('schema.sql').read_text()}"
                f"INSERT INTO facts VALUES ('origin', json_quote('{origin}')); COMMIT"
            )
        marks = scalar(db, "PRAGMA application_id"), scalar(db, "PRAGMA user_version")
        if marks != (_APPLICATION, _VERSION):
            raise SettingsError(f"{path} is not a store that this release of the console wrote")
        # Verdicts on a trial must never reach the workers, nor a replay replace live incidents.
        if (found := fact(db, "origin")) != origin:
            holds = "a replay's results" if found == "replay" else "what was read from the topics"
            raise SettingsError(f"{path} holds {holds}: name another file")


def scalar(db: Database, query: str, *parameters: object) -> Any:
    """The first column of the first row, or None."""
    row = db.execute(query, parameters).fetchone()
    return row and row[0]


def column(db: Database, query: str, *parameters: object) -> list[Any]:
    return [row[0] for row in db.execute(query, parameters)]


def fact(db: Database, name: str, default: Any = None) -> Any:
    text = scalar(db, "SELECT value FROM facts WHERE name = ?", name)
    return default if text is None else json.loads(text)


def set_fact(db: Database, name: str, value: object) -> None:
    db.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))
