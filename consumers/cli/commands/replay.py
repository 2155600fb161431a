"""`stream-gmm replay`: recorded logs through the engine that the daemon runs."""

import argparse
import math
from pathlib import Path

from stream_gmm.errors import SettingsError
from stream_gmm.settings import Settings

from ...logs.source import open_logs

_OUTPUTS = {
    "scores": ("F.csv", "every judged event's score"),
    "alerts": ("F.jsonl", "the alerts, with their reasons"),
    "incidents": ("F.jsonl", "each incident once, as it ended"),
    "rejects": ("F.jsonl", "the rejected records, with their lines and causes"),
    "players": ("F.csv", "each player's segment and churn risk"),
    "report": ("F.html", "a report that opens offline"),
    "console": ("F.db", "all results, for `stream-gmm console F.db` to show"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("logs", nargs="+", metavar="LOG", help="JSON, CSV, Parquet or a dump; - is standard input")
    for name, (metavar, contents) in _OUTPUTS.items():
        add(f"--{name}", type=Path, metavar=metavar, help=f"write {contents}")
    add("--label", metavar="FIELD", help="compare the flags with this field, which marks abuse")
    add("--feedback", type=Path, metavar="F.jsonl", help="apply these verdicts, each at its time")
    late = "learn from each abuse label this long after its event"
    add("--feedback-delay", type=float, metavar="DAYS", help=late)
    add("--json", action="store_true", help="print the summary as JSON")
    add("--speed", type=float, metavar="N", help="play at N times real time, and serve HTTP")
    add("--from-snapshot", metavar="ID", help="go on from this snapshot, or from `latest`")
    add("--snapshots", metavar="DIR", help="save a snapshot here at the end")


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    _check(arguments, settings)
    with open_logs(arguments.logs, settings, arguments.label) as batches:
        # The second process begins to read a large log while this one imports the engine.
        from ..replaying import replay

        replay(batches, arguments, settings)


def _check(arguments: argparse.Namespace, settings: Settings) -> None:
    """Find now what would otherwise fail, or do harm, after the whole log has been read."""
    if arguments.speed is not None and not (arguments.speed > 0 and settings.events.time):
        raise SettingsError("--speed takes a number above 0, and needs events.time")
    if arguments.players and not (settings.events.player and settings.events.time):
        raise SettingsError("--players needs events.player and events.time")
    delay, timed = arguments.feedback_delay, settings.events.player and settings.events.time
    if delay is not None and not (0 <= delay < math.inf and arguments.label):
        raise SettingsError("--feedback-delay takes 0 or more days, and needs --label")
    if (arguments.feedback or delay is not None) and not timed:
        raise SettingsError("feedback needs events.player and events.time")
    inputs = [*arguments.logs, arguments.feedback or "-", getattr(arguments, "config", "-")]
    taken = {Path(path).resolve() for path in inputs}
    for name in _OUTPUTS:
        if path := getattr(arguments, name):
            if str(path) == "-":
                raise SettingsError(f"--{name} takes a file; standard output is /dev/stdout")
            if path.resolve() in taken:
                raise SettingsError(f"--{name} would overwrite {path}, which is also in use")
            if path.is_dir() or not path.parent.is_dir():
                raise SettingsError(f"--{name} needs a file in a folder that exists, not {path}")
            taken.add(path.resolve())
