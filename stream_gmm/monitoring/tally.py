"""Counts what became of every record."""

from collections import Counter
from dataclasses import dataclass, field

from .outcome import Outcome


@dataclass
class Tally:
    """A sink. Once the warm-up is over, read = judged + skipped + duplicates + rejected."""

    read: int = 0
    judged: int = 0
    flagged: int = 0
    skipped: int = 0
    duplicates: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    """By reason."""

    def __call__(self, outcome: Outcome) -> None:
        if outcome.decoded:
            self.read += outcome.decoded.read
            self.skipped += outcome.decoded.skipped
            for reject in outcome.decoded.rejects:
                self.rejected[reject.reason] += 1
        self.duplicates += outcome.duplicates
        for verdicts in outcome.verdicts:
            self.judged += len(verdicts.score)
            self.flagged += len(verdicts.alerts)
