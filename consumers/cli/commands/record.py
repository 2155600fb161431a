"""`stream-gmm record`: a topic's records as a log. It joins no group and commits nothing."""

import argparse
import logging
import re
import sys
import time
from collections.abc import Generator
from contextlib import closing, nullcontext
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from stream_gmm.errors import SettingsError
from stream_gmm.events.durations import DAY, HOUR, MINUTE
from stream_gmm.settings import Settings

from ...kafka import client_for
from ...kafka.recording import recording
from ...kafka.topics import input_topic
from ...logs import recorded_lines
from ...schemas import registry_for
from ...schemas.recorded import SchemaKeeper

log = logging.getLogger(__name__)

_SECONDS = {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY}
_NO_TIMESTAMP, _NEVER = -1, 2**63
_ALL_TIME = range(_NO_TIMESTAMP, _NEVER)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A TIME is a date or time such as 2026-03-01T19:00 (UTC unless it has a zone), or an age "
        "such as 30s, 10m, 2h or 7d. It is compared with the records' Kafka timestamps."
    )
    parser.add_argument(
        "--since",
        type=_moment,
        default=_NO_TIMESTAMP,
        metavar="TIME",
        help="where to start (default: the oldest record)",
    )
    parser.add_argument(
        "--until",
        type=_moment,
        default=_NEVER,
        metavar="TIME",
        help="where to stop (default: the newest record now)",
    )
    parser.add_argument("--count", type=int, metavar="N", help="stop after this many records")
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="write here, not to standard output"
    )


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    span, path = range(arguments.since, arguments.until), arguments.output
    if not span:
        raise SettingsError("--since must be earlier than --until")
    if arguments.count is not None and not 0 < arguments.count < _NEVER:
        raise SettingsError("--count must be at least 1")
    with closing(recorded(settings, arguments.count, span)) as lines:
        first = next(lines, b"")  # A wrong topic must not cost the file that is there.
        with path.open("wb") if path else nullcontext(sys.stdout.buffer) as output:
            output.writelines(chain([first], lines))


def recorded(
    settings: Settings, count: int | None, span: range = _ALL_TIME
) -> Generator[bytes, None, None]:
    """The lines of a log of the input topic, a batch at a time."""
    kafka, keeper, total = settings.kafka, SchemaKeeper(registry_for(settings.schemas)), 0
    client = client_for(kafka)
    with closing(client.Admin(kafka)) as admin:
        partitions = input_topic(admin, kafka).partitions
        with closing(client.Reader(kafka, kafka.topic)) as reader:
            if settings.schemas.registry_url:
                reader.read_schema_headers()
            for records in recording(admin, reader, kafka.topic, partitions, span, count):
                yield recorded_lines(records, keeper.new_in(records))
                total += len(records)
    log.info("recorded", extra={"records": total, "topic": kafka.topic})


def _moment(text: str) -> int:
    """Milliseconds since the epoch."""
    if age := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhd])", text.strip().lower()):
        seconds = time.time() - float(age[1]) * _SECONDS[age[2]]
    else:
        try:
            moment = datetime.fromisoformat(text.strip().upper())
        except ValueError:
            example = "give a time such as 2026-03-01T19:00, or an age such as 2h"
            raise argparse.ArgumentTypeError(f"{text!r}: {example}") from None
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return max(0, round(seconds * 1000))
