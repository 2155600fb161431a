"""A seeded game economy whose abuse is labelled, for demos, tests and benchmarks."""

from .economy import Economy
from .injection import inject_abuse
from .labels import GROUPS, KINDS, PAYMENT_KINDS
from .ledger import ROLES, Ledger
from .profile import Gameplay, Profile

__all__ = [
    "GROUPS",
    "KINDS",
    "PAYMENT_KINDS",
    "ROLES",
    "Economy",
    "Gameplay",
    "Ledger",
    "Profile",
    "inject_abuse",
]
