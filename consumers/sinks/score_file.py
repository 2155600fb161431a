"""The sink that writes each event's score."""

from typing import BinaryIO

from stream_gmm.monitoring.outcome import Outcome

from ..external_sort import ExternalSort
from .csv_columns import csv_lines


class ScoreFile:
    """CSV, a line for each judged event, in the order of the log."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._by_row: ExternalSort | None = None
        file.write(b"row,score,p_value,flagged\n")

    def __call__(self, outcome: Outcome) -> None:
        if outcome.decoded and outcome.decoded.reordered and not self._by_row:
            self._by_row = ExternalSort(keys=1)
        for each in outcome.verdicts:
            columns = each.events.row, each.score, each.p_value, each.flagged
            if self._by_row:
                self._by_row.add(*columns)
            else:
                self._file.write(csv_lines(columns))
        if self._by_row and not outcome.decoded:
            self._file.writelines(map(csv_lines, self._by_row.sorted()))
            self._by_row.close()
        self._file.flush()
