"""The sink of `replay --incidents`."""

from typing import BinaryIO

from stream_gmm.incidents.combining import Latest
from stream_gmm.monitoring.outcome import Outcome


class IncidentFile:
    """JSON Lines: each incident once, as it ended, or as it stood at the end of the log."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._latest = file, Latest()

    def __call__(self, outcome: Outcome) -> None:
        incidents = self._latest.add(outcome.incidents)
        if outcome.decoded is None:
            incidents += self._latest.rest()
        self._file.writelines(f"{each.model_dump_json()}\n".encode() for each in incidents)
        self._file.flush()
