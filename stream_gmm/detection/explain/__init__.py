"""Turns flagged events into alerts whose reasons are true sentences."""

from .explainer import Explainer

__all__ = ["Explainer"]
