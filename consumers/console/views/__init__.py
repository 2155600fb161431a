"""What each page shows, as plain data. The JSON interface gives the very same."""
