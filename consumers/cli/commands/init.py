"""`stream-gmm init`: settings worked out from a sample of the user's events."""

import argparse
import logging
from collections.abc import Iterator
from typing import Any

from stream_gmm.decoding import Decoder
from stream_gmm.decoding.fields import Fields
from stream_gmm.errors import StreamGMMError
from stream_gmm.settings import Settings
from stream_gmm.settings.events import EventSettings

from ...logs.formats import open_log
from ...sinks.logging import printable
from ..guessing.guess import Guess, guess_settings

_log = logging.getLogger(__name__)

_MOST_FIELDS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sample", metavar="SAMPLE", help="any log that replay reads; - is stdin")


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    with open_log(arguments.sample) as (log, _):
        names = log.names()[:_MOST_FIELDS]
        sample = next(log.tables(Fields(names)), None)
        if not sample or len(sample) == len(sample.faults):
            raise StreamGMMError("it has no whole event.")
        guess = guess_settings(sample)
        events = EventSettings.model_validate(guess.values)
        if not (events.amount or events.numeric):
            raise StreamGMMError("no field looks like an amount, or any other number to model.")
        decoded = Decoder(Settings(events=events)).decode_table(sample)
    counts = {"events": len(decoded.events), "skipped": decoded.skipped}
    counts["rejected"] = len(decoded.rejects)
    print(*_lines(guess, counts), sep="\n", flush=True)
    fields = {f"events.{key}": path for key, path in events.required.items()}
    _log.info("guessed settings from the sample", extra=fields | counts)
    if guess.question:
        _log.warning("the sample leaves a question", extra={"detail": guess.question})


def _lines(guess: Guess, counts: dict[str, int]) -> Iterator[str]:
    outcome = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    yield "# Guessed from a sample: check each line, then pass this file with --config."
    yield f"# With these settings the start of the sample gives {outcome}."
    yield "\n[events]"
    for key, value in guess.values.items():
        remark = f"  # {printable(guess.remarks[key])}" if key in guess.remarks else ""
        yield f"{key} = {_toml(value)}{remark}"
    if guess.question:
        yield f"\n# Still to settle: {printable(guess.question)}"
    if guess.left_out:
        yield "\n# Left out of numeric and categorical:"
        yield from (f"#   {printable(path)}: {why}" for path, why in guess.left_out.items())


def _toml(value: Any) -> str:
    """
    >>> print(_toml({"a.b": ['5" disk', False]}))
    { "a.b" = ["5\\U00000022 disk", false] }
    """
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, str):
        safe = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in value)
        return f'"{"".join(safe)}"'
    return str(value).lower()
