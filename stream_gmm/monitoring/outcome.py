"""The result of one batch of records, which the loop passes to every sink."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ..detection.verdicts import Verdicts
from ..events.batch import Decoded
from ..incidents.incident import Incident


@dataclass(frozen=True, eq=False)
class Outcome:
    decoded: Decoded | None
    """None at the end of a log, when only events held by the warm-up remain."""
    duplicates: int
    verdicts: list[Verdicts]
    """In stream order. The warm-up's events come later than the batch that brought them."""
    seconds: float
    """How long the engine took."""
    incidents: Sequence[Incident] = ()
    """Those that opened, grew or closed. At the end of a log, also all that are still open."""


Sink: TypeAlias = Callable[[Outcome], None]
