"""`stream-gmm init`: settings worked out from a sample of the user's events."""

import argparse
import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

from stream_gmm.decoding import Decoder
from stream_gmm.decoding.fields import Fields
from stream_gmm.decoding.records import Table
from stream_gmm.errors import StreamGMMError
from stream_gmm.settings import Settings
from stream_gmm.settings.events import EventSettings, RoleName

from ...logs.formats import open_log
from ...sinks.logging import printable
from ..guessing.draft import Draft
from ..guessing.guess import guess_settings
from ..guessing.lists import longest_list

_log = logging.getLogger(__name__)

_MOST_FIELDS = 1000
_SAMPLED_RECORDS = 10_000
_FEW_REJECTS = 0.05
_ORDER = list(EventSettings.model_fields)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "sample", nargs="?", metavar="SAMPLE", help="any log that replay reads; - is stdin"
    )
    source.add_argument(
        "--from-topic", action="store_true", help="sample the oldest records of kafka.topic"
    )


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    with (
        _topic_sample(settings)
        if arguments.sample is None
        else nullcontext(arguments.sample) as path,
        open_log(path, schemas=settings.schemas) as (log, _),
    ):
        names = log.names()[:_MOST_FIELDS]
        sample = next(log.tables(Fields(names)), None)
        if not sample or len(sample) == len(sample.faults):
            raise StreamGMMError("it has no whole event.")
        draft = guess_settings(sample)
        if "amount" not in draft.chosen and (listed := longest_list(sample, _MOST_FIELDS)):
            each, elements = listed
            if (inner := guess_settings(elements)).values["amount"] is not False:
                draft, sample = inner, elements
                draft.put("each", each, "each element of this list is an event")
        if draft.values["amount"] is False and not draft.values["numeric"]:
            raise StreamGMMError(_nothing_to_model(names))
    print(*_lines(draft, sample), sep="\n", flush=True)
    fields = {f"events.{key}": draft.values[key] for key in _ORDER[:3]}
    _log.info("guessed settings from the sample", extra=fields)
    for key in draft.open:
        details = {"setting": f"events.{key}", "detail": draft.remarks[key]}
        _log.warning("a setting is left for you to fill in", extra=details)
    if draft.values["player"] is False and draft.values["amount"] is not False:
        _log.warning("the sample has no player", extra={"detail": draft.remarks["player"]})
    if draft.doubt:
        _log.warning("the sample leaves a question", extra={"detail": draft.doubt})


@contextmanager
def _topic_sample(settings: Settings) -> Iterator[Path]:
    from .record import recorded

    with TemporaryDirectory() as folder:
        path = Path(folder, "sample of " + settings.kafka.topic[:200])
        path.write_bytes(b"".join(recorded(settings, _SAMPLED_RECORDS)))
        yield path


def _nothing_to_model(names: list[str]) -> str:
    problem = "no field looks like an amount, or any other number to model."
    separators = " It has one column: separate cells by commas, tabs, semicolons or bars."
    return problem + separators * (len(names) == 1)


def _lines(draft: Draft, sample: Table) -> Iterator[str]:
    yield "# Guessed from a sample: check each line, then pass this file with --config."
    if draft.open:
        yield f"# Nothing runs until you fill in these keys: {', '.join(draft.open)}."
    else:
        yield f"# With these settings the start of the sample gives {_outcome(draft, sample)}."
    yield "\n[events]"
    for key in sorted(draft.values, key=_ORDER.index):
        yield _line(key, draft.values[key], draft.remarks.get(key, ""))
    if draft.doubt:
        yield f"\n# Still to settle: {printable(draft.doubt)}"
    if draft.left_out:
        yield "\n# Left out of numeric and categorical:"
        yield from (f"#   {printable(path)}: {why}" for path, why in draft.left_out.items())
    if draft.roles:
        yield f"\n[events.roles]  # each is one of {', '.join(get_args(RoleName))}"
    for name, (role, count) in draft.roles.items():
        if role == "unsure":
            yield "# " + _line(_toml(name), "", f"{count:,} left out of spend until given a role")
        else:
            yield _line(_toml(name), role, f"{count:,} in the sample")
    if draft.currency:
        yield f"\n[currencies]\ndefault = {_toml(draft.currency)}"


def _outcome(draft: Draft, sample: Table) -> str:
    decoded = Decoder(Settings.model_validate({"events": draft.values})).decode_table(sample)
    counts = len(decoded.events), decoded.skipped, len(decoded.rejects)
    if len(decoded.rejects) > _FEW_REJECTS * len(sample) and not draft.doubt:
        draft.doubt = f"many records are rejected, the first because {decoded.rejects[0].detail}"
    return "{:,} events, {:,} skipped, {:,} rejected".format(*counts)


def _line(key: str, value: Any, remark: str) -> str:
    return f"{key} = {_toml(value)}" + (f"  # {printable(remark)}" if remark else "")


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
