"""How many incidents of each kind there have been, and are."""

from collections import Counter
from dataclasses import dataclass, field

from .incident import Kind


@dataclass(frozen=True)
class IncidentCounts:
    opened: Counter[Kind] = field(default_factory=Counter)
    became_major: Counter[Kind] = field(default_factory=Counter)
    """Both since the engine was made."""
    open: Counter[Kind] = field(default_factory=Counter)
