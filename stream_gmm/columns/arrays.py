"""Names for the kinds of array that pass between the parts, and for saved state."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.uint64]

Rows: TypeAlias = NDArray[Any]
"""A structured array: one record for each player."""

Record: TypeAlias = Any
"""One row of those in a compiled loop, where its fields are attributes."""

Selection: TypeAlias = slice | Ints | Bools

State: TypeAlias = dict[str, Any]
"""Plain data: dictionaries, lists, scalars and arrays.

A `state()` method returns copies, so another thread may write them out while scoring goes on.
"""
