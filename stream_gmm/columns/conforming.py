"""Saved state in the shape that today's code expects, so that adding to it needs no migration."""

from typing import Any

import numpy as np


def conform(saved: Any, fresh: Any) -> Any:
    """Fill in, from the state of a new part, each key and each field of a record that is missing.

    A `Packed` column is left as it is, and its owner conforms each block as it unpacks it.

    >>> conform({"seen": 7}, {"seen": 0, "flagged": 0})
    {'seen': 7, 'flagged': 0}
    >>> conform(np.array([(7,)], [("b", "i2")]), np.zeros(0, [("a", "i4"), ("b", "i4")])).tolist()
    [(0, 7)]
    """
    if isinstance(saved, dict) and isinstance(fresh, dict):
        kept = {key: conform(value, fresh.get(key)) for key, value in saved.items()}
        return kept | {key: value for key, value in fresh.items() if key not in kept}
    if not (_has_fields(saved) and _has_fields(fresh)):
        return saved
    if saved.dtype == fresh.dtype:
        return saved.view(fresh.dtype)  # Numba would compile anew for an equal type not aligned.
    records = np.zeros(saved.shape, fresh.dtype)
    for name in set(saved.dtype.names) & set(fresh.dtype.names):
        if saved[name].shape == records[name].shape:
            records[name] = conform(saved[name], records[name])
    return records


def _has_fields(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.names is not None
