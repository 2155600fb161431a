"""What each page shows, as plain data. The JSON interface returns the same data."""
