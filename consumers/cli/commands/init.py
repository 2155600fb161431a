"""`stream-gmm init`: settings worked out from a sample of the user's events."""

import argparse
import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from stream_gmm.decoding import Decoder
from stream_gmm.decoding.fields import Fields
from stream_gmm.decoding.records import Table
from stream_gmm.errors import StreamGMMError
from stream_gmm.settings import Settings

from ...logs.formats import open_log
from ..guessing.draft import Draft
from ..guessing.guess import guess_settings
from ..guessing.lists import longest_list
from ..guessing.printing import settings_lines

_log = logging.getLogger(__name__)

_MOST_FIELDS = 1000
_SAMPLED_RECORDS = 10_000
_FEW_REJECTS = 0.05


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "sample", nargs="?", metavar="SAMPLE", help="a log of events; - is standard input"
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
    if not draft.open:
        _try_on_sample(draft, sample)
    print(*settings_lines(draft), sep="\n", flush=True)
    fields = {f"events.{key}": draft.values[key] for key in ("player", "time", "amount")}
    _log.info("guessed settings from the sample", extra=fields)
    for key in draft.open:
        details = {"setting": f"events.{key}", "detail": draft.remarks[key]}
        _log.warning("a setting is left for you to fill in", extra=details)
    if draft.values["player"] is False and draft.values["amount"] is not False:
        _log.warning("the sample has no player", extra={"detail": draft.remarks["player"]})
    if draft.doubt:
        _log.warning("the settings may need a change", extra={"detail": draft.doubt})


@contextmanager
def _topic_sample(settings: Settings) -> Iterator[Path]:
    from .record import recorded

    with TemporaryDirectory() as folder:
        path = Path(folder, "sample of " + settings.kafka.topic[:200])
        path.write_bytes(b"".join(recorded(settings, _SAMPLED_RECORDS)))
        yield path


def _try_on_sample(draft: Draft, sample: Table) -> None:
    decoded = Decoder(Settings.model_validate({"events": draft.values})).decode_table(sample)
    counts = len(decoded.events), decoded.skipped, len(decoded.rejects)
    draft.outcome = "{:,} events, {:,} skipped, {:,} rejected".format(*counts)
    if len(decoded.rejects) > _FEW_REJECTS * len(sample) and not draft.doubt:
        draft.doubt = f"many records are rejected, the first because {decoded.rejects[0].detail}"


def _nothing_to_model(names: list[str]) -> str:
    problem = "no field looks like an amount, or any other number to model."
    separators = " It has one column: separate cells by commas, tabs, semicolons or bars."
    return problem + separators * (len(names) == 1)
