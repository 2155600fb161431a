"""Brings saved state up to date: to this release's format, and then to today's settings.

What merely lacks a key or a column needs no migration: see `columns/conforming.py`.
"""

from ..columns.arrays import State
from ..settings import Settings
from .changes import carry_over, settings_to_save
from .format1 import from_format1

__all__ = ["migrate", "settings_to_save"]


def migrate(saved: State, settings: Settings) -> State:
    """Take an engine's state, a whole snapshot, or `{"model": ...}`. Leave it unchanged."""
    state = _copy_of_tree(saved.get("engine", saved))
    if "settings" not in state["model"]:
        from_format1(state, settings, saved.get("header", {}).get("features", {}))
    carry_over(state, settings)
    return state


def _copy_of_tree(state: State) -> State:
    """Its arrays are shared, so a migration replaces an array and never writes to it."""
    return {k: _copy_of_tree(each) if isinstance(each, dict) else each for k, each in state.items()}
