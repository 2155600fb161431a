"""The settings that `init` has worked out so far, and the fields that it has not yet used."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from .profiles import FieldProfile

_MOST_CANDIDATES = 6


@dataclass
class Draft:
    free: list[FieldProfile]
    """The fields that no key has taken."""
    chosen: dict[str, FieldProfile] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    """The keys of `[events]`."""
    remarks: dict[str, str] = field(default_factory=dict)
    open: list[str] = field(default_factory=list)
    """The keys that the user must fill in. Their remarks say from what."""
    currency: str = ""
    """The currency that the amount's name states, if any."""
    roles: dict[str, tuple[str, int]] = field(default_factory=dict)
    """By type, its role and its count."""
    left_out: dict[str, str] = field(default_factory=dict)
    """For each field that is not used, the reason."""
    outcome: str = ""
    """How many of the sample's events these settings read, skip and reject."""
    doubt: str = ""
    """A further problem that the user should look into."""

    def put(self, key: str, value: Any, remark: str = "") -> None:
        self.values[key], self.remarks[key] = value, remark

    def assign(self, key: str, profile: FieldProfile | None, otherwise: str = "none found") -> None:
        """Give the field to this key, so that no other key can take it."""
        if profile:
            self.free.remove(profile)
            self.chosen[key] = profile
            self.put(key, profile.path, f"such as {profile.example}")
        else:
            self.put(key, False, otherwise)

    def ask(self, key: str, question: str) -> None:
        self.open.append(key)
        self.put(key, "", question)

    def offer(self, key: str, candidates: Iterable[FieldProfile]) -> None:
        """Leave the key to the user, unless there is nothing to choose from."""
        offered = list(dict.fromkeys(candidates))[:_MOST_CANDIDATES]
        if offered:
            self.free = [it for it in self.free if it not in offered]
            choices = ", ".join(f'"{it.path}" ({it.example or "empty"})' for it in offered)
            self.ask(key, f"choose from {choices}, or write false")
        else:
            self.assign(key, None)
