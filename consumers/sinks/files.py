"""Sinks that write alerts and rejects to files."""

import json
from dataclasses import dataclass
from typing import BinaryIO

from stream_gmm.monitoring.outcome import Outcome


@dataclass
class AlertFile:
    """JSON Lines, each as it would be on the alerts topic."""

    file: BinaryIO

    def __call__(self, outcome: Outcome) -> None:
        for verdicts in outcome.verdicts:
            self.file.writelines(f"{each.model_dump_json()}\n".encode() for each in verdicts.alerts)
        self.file.flush()


@dataclass
class RejectFile:
    """JSON Lines: each rejected record with its place and cause."""

    file: BinaryIO

    def __call__(self, outcome: Outcome) -> None:
        for reject in outcome.decoded.rejects if outcome.decoded else ():
            record = reject.raw and reject.raw.decode(errors="backslashreplace")
            line = {"place": reject.place, "reason": reject.reason, "detail": reject.detail}
            self.file.write(json.dumps(line | {"record": record or ""}).encode() + b"\n")
        self.file.flush()
