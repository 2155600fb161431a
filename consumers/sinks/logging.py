"""Structured logs on standard error: JSON lines for a collector, plainer ones for a terminal."""

import json
import logging
import sys
from datetime import UTC, datetime
from typing import Any

from .throttle import ThrottleFilter

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def configure_logging() -> None:
    """Log this program's progress, and only the libraries' warnings."""
    handler = logging.StreamHandler()
    handler.setFormatter(_TerminalFormatter() if sys.stderr.isatty() else _JsonFormatter())
    handler.addFilter(_shorten_network_errors)
    handler.addFilter(ThrottleFilter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("stream_gmm").setLevel(logging.INFO)


def printable(text: str) -> str:
    r"""Escape the characters with which users' text could control a terminal or forge a line.

    >>> print(printable("Zoë\n\x1b[2J"))
    Zoë\n\x1b[2J
    """
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _shorten_network_errors(record: logging.LogRecord) -> bool:
    """Replace the traceback that a client library logs for a dropped connection by its cause."""
    if record.exc_info and isinstance(record.exc_info[1], OSError):
        record.cause, record.exc_info = str(record.exc_info[1]), None
    return True


def _details(record: logging.LogRecord) -> dict[str, Any]:
    return {key: value for key, value in vars(record).items() if key not in _STANDARD}


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_details(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class _TerminalFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        details = (f"{key}={value!r}" for key, value in _details(record).items())
        start = f"{self.formatTime(record, '%H:%M:%S')} {record.levelname.lower():7}"
        return printable(" ".join([start, record.message, *details]))
