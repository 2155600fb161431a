"""Where results go without a broker: files, the summary and the log."""
