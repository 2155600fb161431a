"""The compiled E and M steps, which take 32 rows at a time."""
