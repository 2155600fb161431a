"""Notices a field that the settings name and a log does not have."""

import difflib
import logging
import textwrap

import numpy as np

from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.records import Column, Table
from stream_gmm.errors import SettingsError
from stream_gmm.events.paths import alternatives, folded
from stream_gmm.settings.events import EventSettings

from .formats import Log
from .header import find_column

_log = logging.getLogger(__name__)

_PATIENCE = 100_000
"""A required field that none of this many records has is taken to be misnamed."""


class MissingFields:
    """A header shows at once what a log lacks. In JSON, a field may first appear late."""

    def __init__(self, events: EventSettings, label: str | None) -> None:
        self._required = set(events.required.values())
        self._records = 0
        # The optional fields of the default settings may well be absent.
        usual = set(EventSettings().modelled) - self._required
        named = {path: f"events.{key}" for key, path in events.named() if path not in usual}
        self._named = named | ({label: "--label"} if label else {})
        self._unseen = list(self._named)

    def check_header(self, log: Log) -> None:
        if log.has_header:
            names = log.names()
            found = {
                path: {find_column(names, it) for it in alternatives(path)} for path in self._named
            }
            self._refuse([path for path, places in found.items() if places == {None}], log)

    def observe(self, table: Table, log: Log) -> None:
        self._records += len(table) - len(table.faults)
        self._unseen = [path for path in self._unseen if _is_empty(table.column(path))]
        if self._records > _PATIENCE:
            self._refuse([path for path in self._unseen if path in self._required], log)

    def finish(self, log: Log) -> None:
        if not self._records:
            return
        self._refuse([path for path in self._unseen if path in self._required], log)
        for path in self._unseen:
            details = {"field": path, "setting": self._named[path], "hint": _hint(path, log)}
            _log.warning("no record had a field", extra=details)

    def _refuse(self, paths: list[str], log: Log) -> None:
        if paths:
            lines = [
                f"no record has {path!r}, which {self._named[path]} names; {_hint(path, log)}"
                for path in paths
            ]
            advice = "`stream-gmm init LOG` works out the settings for a log"
            raise SettingsError("\n".join([*lines, advice]))


def _is_empty(column: Column) -> bool:
    return not column.lengths.any() if isinstance(column, Texts) else bool(np.isnan(column).all())


def _hint(path: str, log: Log) -> str:
    known = log.names()
    if path in known or (log.has_header and folded(path) in map(folded, known)):
        return "the column is there, but it is empty"
    names = {name.casefold(): name for name in known}
    if nearest := difflib.get_close_matches(path.casefold(), names, n=1, cutoff=0.5):
        return f"the nearest field is {names[nearest[0]]!r}"
    shown = textwrap.shorten(", ".join(names.values()), 200, placeholder=" ...")
    return f"the fields are {shown or 'all inside lists'}"
