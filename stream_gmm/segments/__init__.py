"""Kinds of spender, and who will be gone by the next horizon."""

from .forecast import ChurnForecast
from .model import SEGMENTS
from .segmentation import Segmentation

__all__ = ["SEGMENTS", "ChurnForecast", "Segmentation"]
