"""Turns the state of a replay, or of another topic, into history for a topic to go on from."""

import numpy as np

from ..columns.arrays import State
from ..columns.packed import Packed
from ..events.overlap import SPAN, UNPLACED


def as_history(state: State, fingerprints: State) -> State:
    """Nothing says which partition a player will come on, so each is unplaced until then.

    It changes `state`, which must be fresh from an engine that holds no events back.
    """
    players, segments = state["players"], state["learning"]["segments"]
    presence, rfm = players["columns"]["presence"], np.asarray(players["columns"]["rfm"])
    presence["partition"] = rfm["partition"] = state["recent"]["partitions"][:] = UNPLACED
    players["columns"]["rfm"], players["partition_changes"] = Packed.of(rfm), 0
    del segments["cohort"]
    marks = segments["watermarks"]
    if len(marks):
        newest = segments["watermarks"] = marks[np.argsort(-marks["latest"])[:1]]
        newest["partition"], newest["origin"] = UNPLACED, np.nanmin(marks["origin"])
        # One wrong date must not hide all that its player does from now on.
        dated = rfm["days"] > 0
        spans = np.zeros(np.count_nonzero(dated), SPAN)
        spans["player"], spans["first"] = players["keys"][dated], rfm["first"][dated]
        spans["last"] = np.minimum(rfm["last"][dated], newest["latest"])
        state["overlap"] = {"spans": spans, **fingerprints}
    return state
