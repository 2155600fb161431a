"""What the console knows, in one SQLite file."""
