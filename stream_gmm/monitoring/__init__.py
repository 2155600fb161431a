"""The engine's status, backtests, Prometheus metrics and the HTML report."""
