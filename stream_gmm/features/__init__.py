"""Baselines and counters by key, and the signals made of them."""
