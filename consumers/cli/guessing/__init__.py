"""Works out settings from a sample of events."""
