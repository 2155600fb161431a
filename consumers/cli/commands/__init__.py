"""One module for each command of `stream-gmm`."""
