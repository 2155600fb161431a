"""Turns records into events.

A *cell* is the value of one field in one record, as it was written. Each format finds the cells,
and one set of rules then reads them as numbers, times and words.
"""

from .decoder import Decoder
from .records import Records

__all__ = ["Decoder", "Records"]
