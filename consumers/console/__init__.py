"""Where analysts investigate incidents and give verdicts, in a process of its own."""
