"""Kinds of spender, and who will be gone by the next horizon."""

from .forecast import Outlook
from .model import SEGMENTS
from .segmentation import Segmentation

__all__ = ["SEGMENTS", "Outlook", "Segmentation"]
