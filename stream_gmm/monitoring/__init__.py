"""What the engine shows of itself: its status, backtests, metrics and the report."""
