"""Segments of players by how they spend, and each player's chance of churning."""

from .forecast import ChurnForecast
from .model import SEGMENTS
from .segmentation import Segmentation

__all__ = ["SEGMENTS", "ChurnForecast", "Segmentation"]
